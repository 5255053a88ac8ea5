#include "runner/supervisor/log/log_writer.hpp"

#include "protocol/limits.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace sluarun {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t congested_backlog_bytes = 256 * kibibyte;
constexpr std::size_t max_backlog_bytes = 16 * mebibyte;
constexpr std::size_t batch_bytes = 16 * kibibyte;
constexpr Duration longest_pause = 250ms;

struct Batch {
    std::string lines;
    std::size_t count = 0;
    std::function<void(const Error&)> reopen_failed; // If set, the file is reopened first.
};

} // namespace

struct LogWriter::Backlog {
    Result<> open() {
        if (path.empty())
            return {};
        // O_NONBLOCK only for the opening, which would otherwise wait for a FIFO's reader.
        constexpr int mode = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK;
        Descriptor opened(::open(path.c_str(), mode, 0600));
        if (!opened || ::fcntl(opened.get(), F_SETFL, O_APPEND) != 0)
            return system_error("open the log " + path.string());
        file = std::move(opened);
        return {};
    }

    void write_until_closed() {
        std::unique_lock lock(mutex);
        while (true) {
            changed.wait(lock, [&] { return closed || !batches.empty(); });
            if (batches.empty())
                break;
            const Batch batch = std::move(batches.front());
            batches.pop_front();
            lock.unlock();
            const Result<> reopened = batch.reopen_failed ? open() : Result<>();
            const bool written = write_all(file ? file.get() : STDERR_FILENO, batch.lines);
            lock.lock();
            if (!reopened && !closed)
                batch.reopen_failed(reopened.error());
            bytes -= batch.lines.size();
            dropped += written ? 0 : batch.count;
            moved = Clock::now();
        }
        has_ended = true;
        changed.notify_all();
    }

    // The thread's.
    std::filesystem::path path;
    Descriptor file;

    std::mutex mutex;
    std::condition_variable changed;
    std::deque<Batch> batches;
    std::size_t bytes = 0; // The batch being written included.
    std::uint64_t dropped = 0;
    Clock::time_point moved;
    bool closed = false;
    bool has_ended = false;
};

Result<std::unique_ptr<LogWriter>> LogWriter::open(const std::filesystem::path& path) {
    std::unique_ptr<LogWriter> writer(new LogWriter);
    writer->backlog_ = std::make_shared<Backlog>();
    writer->backlog_->path = path;
    if (const auto opened = writer->backlog_->open(); !opened)
        return opened.error();
    writer->thread_ = std::thread(&Backlog::write_until_closed, writer->backlog_);
    return writer;
}

LogWriter::~LogWriter() {
    if (!thread_.joinable())
        return;
    std::unique_lock lock(backlog_->mutex);
    backlog_->closed = true;
    backlog_->changed.notify_all();
    const bool emptied = backlog_->changed.wait_for(lock, 1s, [&] { return backlog_->has_ended; });
    lock.unlock();
    if (emptied)
        thread_.join();
    else
        thread_.detach();
}

void LogWriter::reopen(std::function<void(const Error&)> failed) {
    const std::lock_guard lock(backlog_->mutex);
    backlog_->batches.push_back({.reopen_failed = std::move(failed)});
    backlog_->changed.notify_all();
}

void LogWriter::add(std::string lines, std::size_t count) {
    Backlog& backlog = *backlog_;
    {
        const std::lock_guard lock(backlog.mutex);
        if (backlog.bytes == 0)
            backlog.moved = Clock::now();
        backlog.bytes += lines.size();
        if (!backlog.batches.empty() && backlog.batches.back().lines.size() < batch_bytes) {
            backlog.batches.back().lines += lines;
            backlog.batches.back().count += count;
        } else {
            backlog.batches.push_back({std::move(lines), count});
        }
        for (; backlog.bytes > max_backlog_bytes && backlog.batches.size() > 1;
             backlog.batches.pop_front()) {
            backlog.bytes -= backlog.batches.front().lines.size();
            backlog.dropped += backlog.batches.front().count;
        }
    }
    backlog.changed.notify_all();
}

bool LogWriter::congested() const {
    const std::lock_guard lock(backlog_->mutex);
    return backlog_->bytes > congested_backlog_bytes &&
           Clock::now() - backlog_->moved < longest_pause;
}

bool LogWriter::has_stalled() const {
    const std::lock_guard lock(backlog_->mutex);
    return backlog_->bytes > 0 && Clock::now() - backlog_->moved > stall_after;
}

std::uint64_t LogWriter::dropped() const {
    const std::lock_guard lock(backlog_->mutex);
    return backlog_->dropped;
}

} // namespace sluarun
