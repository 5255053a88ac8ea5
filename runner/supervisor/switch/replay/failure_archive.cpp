#include "runner/supervisor/switch/replay/failure_archive.hpp"

#include "protocol/base/mapped.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "protocol/posix/io.hpp"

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
        outcome.ending == Ending::not_run || outcome.ending == Ending::cancelled ||
        outcome.asks_for_later())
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
        return mapped(files_, [](const auto& file) { return file.first; });
    }

private:
    /// Takes over the files of earlier supervisors.
    void recall() {
        std::map<std::uint64_t, fs::path> files;
        std::error_code error;
        for (fs::directory_iterator entry(folder_, error); entry != end(entry);
             entry.increment(error))
            if (const auto number = parse_number<std::uint64_t>(entry->path().stem().native());
                number && entry->path().extension() == ".json")
                files.emplace(*number, entry->path());
        for (const auto& [number, file] : files) {
            last_number_ = number;
            const Descriptor input(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
            const std::string text = read_all(input.get(), max_failed_call_bytes).value_or("");
            if (const auto call = read_failed_call(text))
                add_file(file, *call, text.size());
            else
                ::unlink(file.c_str()); // A crash cut it off.
        }
    }

    void write(const FailedCall& call) {
        const std::string text = write_failed_call(call);
        if (text.size() > max_failed_call_bytes)
            return;
        ::mkdir(folder_.c_str(), 0700);
        const fs::path file = folder_ / formatted("{}.json", ++last_number_);
        const Descriptor output(
            ::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
        if (output && write_all(output.get(), text))
            add_file(file, call, text.size());
        else if (output)
            ::unlink(file.c_str());
    }

    void add_file(const fs::path& file, const FailedCall& call, std::size_t bytes) {
        std::size_t total = bytes;
        for (const auto& [older, size] : files_)
            total += size;
        for (; !files_.empty() && (files_.size() >= max_files || total > max_failed_call_bytes);
             files_.pop_front()) {
            total -= files_.front().second;
            ::unlink(files_.front().first.file.c_str());
        }
        files_.emplace_back(SavedCall{file, call.invocation.function, call.job_id, call.sluid,
                                      call.time, call.cause},
                            bytes);
    }

    fs::path folder_;
    bool is_recalled_ = false;
    std::uint64_t last_number_ = 0;
    std::deque<std::pair<SavedCall, std::size_t>> files_; // With each file's size.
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

} // namespace sluarun
