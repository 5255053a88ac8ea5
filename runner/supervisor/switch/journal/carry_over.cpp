#include "runner/supervisor/switch/journal/carry_over.hpp"

#include "protocol/base/text.hpp"
#include "runner/supervisor/switch/journal/journal_file.hpp"
#include "runner/supervisor/switch/journal/state_folder.hpp"

namespace sluarun {

namespace fs = std::filesystem;

/// Its functions block.
struct CarryOver::Earlier {
    Error refusal(std::string_view cause, bool retryable = false) const {
        return {
            formatted("cannot carry over the open runs from {}, which this host used before: {}",
                      printable(path.native()), cause),
            retryable};
    }

    /// Leaves the files open only if there are runs.
    std::optional<Error> open(const fs::path& own_folder) {
        std::error_code error;
        const fs::path journal = StateFolder::journal_in(path);
        if (fs::equivalent(path, own_folder, error) ||
            (is_absent(journal) && is_absent(CommitCount::beside(journal))))
            return std::nullopt;
        auto claimed = StateFolder::claim(path);
        if (claimed && !*claimed)
            return refusal("its supervisor is still running", true);
        auto opened = claimed ? JournalFile::open(journal) : claimed.error();
        auto content = opened ? (*opened)->load() : opened.error();
        if (!content)
            return refusal(content.error().message);
        runs = std::move(content->runs);
        if (!runs.empty()) {
            folder = std::move(*claimed);
            file = std::move(*opened);
        }
        return std::nullopt;
    }

    std::optional<Error> close(const Result<>& copied) {
        JournalChanges changes;
        for (const StoredRun& run : runs)
            changes.runs[run.summary.sluid] = std::nullopt;
        const Result<> erased = copied ? file->commit(changes) : copied;
        file.reset();
        folder.reset();
        return erased ? std::nullopt : std::optional(refusal(erased.error().message));
    }

    fs::path path;
    std::optional<StateFolder> folder;
    std::unique_ptr<JournalFile> file;
    std::vector<StoredRun> runs;
};

CarryOver::CarryOver(Loop& loop, Log& log, Journal& journal, fs::path own_folder, Recover recover)
    : log_(log), journal_(journal), own_folder_(std::move(own_folder)),
      recover_(std::move(recover)), worker_(loop) {}

void CarryOver::from(const fs::path& folder, Done done) {
    if (under_way_++ == 0)
        began_ = Clock::now();
    done = [this, pass_on = std::move(done)](const auto& refusal) {
        --under_way_;
        pass_on(refusal);
    };
    const auto earlier = std::make_shared<Earlier>(Earlier{folder});
    worker_.run([this, earlier, own = own_folder_, done = std::move(done)] {
        return [this, earlier, done, refusal = earlier->open(own)] {
            earlier->runs.empty() ? done(refusal) : take_runs(earlier, done);
        };
    });
}

void CarryOver::take_runs(const std::shared_ptr<Earlier>& earlier, const Done& done) {
    const auto finish = [this, earlier, done](const Result<>& copied) {
        worker_.run(
            [earlier, done, copied] { return std::bind_front(done, earlier->close(copied)); });
    };
    if (!journal_.is_on_disk())
        return finish(Error{"this supervisor has no state-dir"});
    log_.note(LogLevel::info, formatted("carrying over the open runs in {}: {}",
                                        earlier->path.string(), earlier->runs.size()));
    for (const StoredRun& run : earlier->runs)
        recover_(run);
    journal_.when_written(finish);
}

} // namespace sluarun
