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

/// Everything here blocks.
class FailureArchive::Folder {
public:
    explicit Folder(fs::path path) : folder_(std::move(path)) {}

    std::vector<SavedCall> add(const std::deque<FailedCall>& calls) {
        if (!std::exchange(is_recalled_, true))
            recall();
        for (const FailedCall& call : calls)
            write(call);
        std::vector<SavedCall> saved;
        saved.reserve(shelf_.size());
        for (const auto& [call, bytes] : shelf_)
            saved.push_back(call);
        return saved;
    }

private:
    void recall();
    void write(const FailedCall& call);
    void shelve(const fs::path& file, const FailedCall& call, std::size_t bytes);

    fs::path folder_;
    bool is_recalled_ = false;
    std::uint64_t last_number_ = 0;
    std::deque<std::pair<SavedCall, std::size_t>> shelf_; // With each file's size.
};

FailureArchive::FailureArchive(Loop& loop, const fs::path& state_dir) : writer_(loop) {
    if (state_dir.empty())
        return;
    std::error_code ignored;
    folder_ = std::make_shared<Folder>(fs::absolute(state_dir / "failed", ignored));
    write_unwritten();
}

// NOLINTNEXTLINE(bugprone-exception-escape): an abort here is a crash, which the journal survives.
FailureArchive::~FailureArchive() {
    if (!unwritten_.empty())
        write_unwritten();
}

void FailureArchive::keep_if_failed(const Call& call, const Outcome& outcome) {
    if (!folder_ || !is_worth_replaying(call.invocation, outcome))
        return;
    if (unwritten_.size() == max_files)
        unwritten_.pop_front();
    unwritten_.push_back({call.invocation, call.job_id, call.sluid, std::time(nullptr),
                          std::string(cut_to(describe(outcome), max_cause_bytes))});
    if (!writing_)
        write_unwritten();
}

void FailureArchive::write_unwritten() {
    writing_ = true;
    writer_.run([this, folder = folder_, calls = std::exchange(unwritten_, {})] {
        return [this, saved = folder->add(calls)] {
            saved_ = saved;
            writing_ = false;
            if (!unwritten_.empty())
                write_unwritten();
        };
    });
}

/// Takes over the files of earlier supervisors.
void FailureArchive::Folder::recall() {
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

void FailureArchive::Folder::write(const FailedCall& call) {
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

void FailureArchive::Folder::shelve(const fs::path& file, const FailedCall& call,
                                    std::size_t bytes) {
    std::size_t total = bytes;
    for (const auto& [older, size] : shelf_)
        total += size;
    for (; !shelf_.empty() && (shelf_.size() >= max_files || total > max_failed_call_bytes);
         shelf_.pop_front()) {
        total -= shelf_.front().second;
        ::unlink(shelf_.front().first.file.c_str());
    }
    shelf_.emplace_back(
        SavedCall{file, call.invocation.function, call.job_id, call.sluid, call.time, call.cause},
        bytes);
}

} // namespace sluarun
