#include "runner/supervisor/replay/failure_archive.hpp"

#include "protocol/switch_script.hpp"
#include "protocol/text.hpp"
#include "runner/system/io.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>

namespace sluarun {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_files = 32;
constexpr std::size_t max_cause_bytes = 256;

/// Whether running it again could show a fault of the script's.
bool is_worth_replaying(const Invocation& invocation, const Outcome& outcome) {
    if (invocation.kind != ScriptKind::switch_script || invocation.arguments.empty() ||
        outcome.ending == Ending::not_run || outcome.ending == Ending::cancelled)
        return false;
    if (invocation.function == switch_function::job_complete)
        return judge_teardown(outcome) != slurm_success;
    if (invocation.function != switch_function::job_start)
        return judge_step(outcome) != slurm_success || outcome.ending == Ending::error;
    // Every setup passes here, so this does not decode the response. A refusal has a message.
    return outcome.ending != Ending::undefined &&
           (outcome.ending != Ending::returned || outcome.code != slurm_success ||
            !outcome.message.empty());
}

} // namespace

FailureArchive::FailureArchive(const fs::path& state_dir) {
    if (state_dir.empty())
        return;
    std::error_code ignored;
    folder_ = fs::absolute(state_dir / "failed", ignored);
    thread_ = std::thread([this] { write_until_closed(); });
}

FailureArchive::~FailureArchive() {
    if (!thread_.joinable())
        return;
    {
        const std::lock_guard lock(mutex_);
        closed_ = true;
    }
    wake_.notify_one();
    thread_.join();
}

void FailureArchive::keep_if_failed(const Call& call, const Outcome& outcome) {
    if (folder_.empty() || !is_worth_replaying(call.invocation, outcome))
        return;
    FailedCall failed{call.invocation, call.job_id, call.sluid, std::time(nullptr),
                      describe(outcome).substr(0, max_cause_bytes)};
    const std::lock_guard lock(mutex_);
    if (unwritten_.size() == max_files)
        unwritten_.pop_front();
    unwritten_.push_back(std::move(failed));
    wake_.notify_one();
}

std::vector<SavedCall> FailureArchive::list() const {
    const std::lock_guard lock(mutex_);
    std::vector<SavedCall> calls;
    calls.reserve(shelf_.size());
    for (const auto& [call, bytes] : shelf_)
        calls.push_back(call);
    return calls;
}

void FailureArchive::write_until_closed() {
    recall();
    while (true) {
        std::unique_lock lock(mutex_);
        wake_.wait(lock, [this] { return closed_ || !unwritten_.empty(); });
        if (unwritten_.empty())
            return;
        const FailedCall call = std::move(unwritten_.front());
        unwritten_.pop_front();
        lock.unlock();
        write(call);
    }
}

/// Takes over the files of earlier supervisors.
void FailureArchive::recall() {
    std::map<std::uint64_t, fs::path> files;
    std::error_code error;
    for (fs::directory_iterator entry(folder_, error); entry != end(entry); entry.increment(error))
        if (const auto number = parse_number<std::uint64_t>(entry->path().stem().native());
            number && entry->path().extension() == ".json")
            files.emplace(*number, entry->path());
    for (const auto& [number, file] : files) {
        last_number_ = number;
        const Descriptor input(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
        const std::string text = read_all(input.get(), max_failed_call_bytes).value_or("");
        if (const auto call = read_failed_call(text))
            shelve(file, *call, text.size());
        else
            ::unlink(file.c_str()); // A crash cut it off.
    }
}

void FailureArchive::write(const FailedCall& call) {
    const std::string text = write_failed_call(call);
    if (text.size() > max_failed_call_bytes)
        return;
    ::mkdir(folder_.c_str(), 0700);
    const fs::path file = folder_ / formatted("{}.json", ++last_number_);
    const Descriptor output(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (output && write_all(output.get(), text))
        shelve(file, call, text.size());
    else if (output)
        ::unlink(file.c_str());
}

void FailureArchive::shelve(const fs::path& file, const FailedCall& call, std::size_t bytes) {
    std::vector<std::string> dropped;
    {
        const std::lock_guard lock(mutex_);
        std::size_t total = bytes;
        for (const auto& [older, size] : shelf_)
            total += size;
        while (!shelf_.empty() && (shelf_.size() >= max_files || total > max_failed_call_bytes)) {
            total -= shelf_.front().second;
            dropped.push_back(std::move(shelf_.front().first.file));
            shelf_.pop_front();
        }
        shelf_.emplace_back(SavedCall{file, call.invocation.function, call.job_id, call.sluid,
                                      call.time, call.cause},
                            bytes);
    }
    for (const std::string& older : dropped)
        ::unlink(older.c_str());
}

} // namespace sluarun
