#include "runner/supervisor/log/log_writer.hpp"

#include "protocol/base/limits.hpp"
#include "protocol/posix/io.hpp"

#include <fcntl.h>

namespace sluarun {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t congested_backlog_bytes = 256 * kibibyte;
constexpr std::size_t max_backlog_bytes = 16 * mebibyte;
constexpr std::size_t batch_bytes = 16 * kibibyte;
constexpr std::size_t max_in_flight = 256; // These can no longer be dropped.
constexpr Duration longest_pause = 250ms;

} // namespace

Result<Descriptor> open_log_file(const std::filesystem::path& path) {
    if (path.empty())
        return Descriptor();
    // O_NONBLOCK only for the opening, which would otherwise wait for a FIFO's reader.
    constexpr int mode = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK;
    Descriptor file(::open(path.c_str(), mode, 0600));
    if (!file || ::fcntl(file.get(), F_SETFL, O_APPEND) != 0)
        return system_error("open the log " + path.string());
    return file;
}

LogWriter::LogWriter(Loop& loop, Descriptor file)
    : file_(std::make_shared<Descriptor>(std::move(file))), timer_(loop), worker_(loop) {
    worker_.run([] { return Callback(); }); // Later there may be no process left for its thread.
}

// NOLINTNEXTLINE(bugprone-exception-escape): an abort here is a crash, which the journal survives.
LogWriter::~LogWriter() {
    hand_over(SIZE_MAX);
}

void LogWriter::add(std::string_view line) {
    if (bytes_ == 0)
        moved_ = Clock::now();
    if (!waiting_.empty() && waiting_.back().lines.size() >= batch_bytes)
        hand_over(max_in_flight);
    if (waiting_.empty() || waiting_.back().lines.size() >= batch_bytes)
        waiting_.emplace_back();
    waiting_.back().lines.append(line).push_back('\n');
    ++waiting_.back().count;
    bytes_ += line.size() + 1;
    for (; bytes_ > max_backlog_bytes && waiting_.size() > 1; waiting_.pop_front()) {
        bytes_ -= waiting_.front().lines.size();
        dropped_ += waiting_.front().count;
    }
    if (!timer_.pending())
        timer_.start(1ms, [this] { hand_over(max_in_flight); });
}

void LogWriter::hand_over(std::size_t most_in_flight) {
    for (; !waiting_.empty() && in_flight_ < most_in_flight; waiting_.pop_front(), ++in_flight_)
        worker_.run([this, file = file_, batch = std::move(waiting_.front())] {
            const bool written = write_all(*file ? file->get() : STDERR_FILENO, batch.lines);
            return [this, size = batch.lines.size(), lost = written ? 0 : batch.count] {
                bytes_ -= size;
                dropped_ += lost;
                moved_ = Clock::now();
                if (in_flight_-- == max_in_flight)
                    hand_over(max_in_flight);
            };
        });
}

bool LogWriter::congested() const {
    return bytes_ > congested_backlog_bytes && Clock::now() - moved_ < longest_pause;
}

void LogWriter::reopen(std::filesystem::path path, std::function<void(const Error&)> failed) {
    hand_over(max_in_flight);
    worker_.run([file = file_, path = std::move(path), failed = std::move(failed)] -> Callback {
        auto opened = open_log_file(path);
        if (!opened)
            return std::bind_front(failed, opened.error());
        *file = std::move(*opened);
        return {};
    });
}

} // namespace sluarun
