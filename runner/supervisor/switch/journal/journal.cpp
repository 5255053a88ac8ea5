#include "runner/supervisor/switch/journal/journal.hpp"

namespace sluarun {
namespace {

constexpr const char* hang = "a write to the journal hangs";

/// Of two changes to one run the later stays.
void add_earlier(JournalChanges& later, JournalChanges earlier) {
    later.runs.merge(earlier.runs);
    later.scripts.merge(earlier.scripts);
    later.freed.merge(earlier.freed);
    if (!later.pause)
        later.pause = std::move(earlier.pause);
}

} // namespace

Journal::Journal(Loop& loop, Log& log, std::shared_ptr<JournalStore> store)
    : log_(log), is_on_disk_(store && store->is_on_disk()), store_(std::move(store)), timer_(loop),
      watch_(loop), writer_(loop) {}

// NOLINTNEXTLINE(bugprone-exception-escape): an abort here is a crash, which the journal survives.
Journal::~Journal() {
    if (!is_on_disk_)
        return;
    if (batch_)
        add_earlier(gathering_, *batch_);
    // Closing the store may block too, so the writer is the last to hold it.
    writer_.run([store = std::move(store_), rest = std::move(gathering_)] {
        if (!rest.empty())
            std::ignore = store->commit(rest);
        return Callback();
    });
}

void Journal::put(const StoredRun& run, Written written) {
    if (store_)
        gathering_.runs[run.summary.sluid] = run;
    when_written(std::move(written));
}

void Journal::erase(Sluid sluid, Written written) {
    if (store_)
        gathering_.runs[sluid] = std::nullopt;
    when_written(std::move(written));
}

void Journal::keep(const std::string& role, StoredScript script) {
    if (store_)
        gathering_.scripts[role] = std::move(script);
    when_written({});
}

void Journal::keep(PauseChange pause, Written written) {
    if (store_)
        gathering_.pause = std::move(pause);
    when_written(std::move(written));
}

void Journal::note_freed(const Lease& lease, std::optional<FreedTurn> turn) {
    if (store_)
        gathering_.freed[lease] = turn;
}

void Journal::when_written(Written written) {
    if (!is_on_disk_) {
        const Result<> result = store_ ? store_->commit(gathering_) : Result<>();
        set_problem(result ? "" : result.error().message);
        if (result)
            gathering_ = {};
        return written ? written(result) : void();
    }
    if (written)
        gathering_callbacks_.push_back(std::move(written));
    if (!batch_ && (!timer_.pending() || !problem_.empty()))
        commit_soon({});
}

void Journal::commit_soon(Duration delay) {
    timer_.start(delay, [this] { hand_over(); });
}

void Journal::hand_over() {
    batch_ = std::make_shared<JournalChanges>(std::exchange(gathering_, {}));
    batch_callbacks_ = std::exchange(gathering_callbacks_, {});
    batch_began_ = Clock::now();
    writer_.run([this, store = store_, batch = batch_] {
        return [this, result = store->commit(*batch)] { committed(result); };
    });
    if (!watch_.pending())
        watch_for_stall();
}

/// One timer serves many commits.
void Journal::watch_for_stall() {
    if (has_stalled())
        set_problem(hang);
    else if (batch_)
        watch_.start(batch_began_ + stall_after - Clock::now(), [this] { watch_for_stall(); });
}

bool Journal::has_stalled() const {
    return batch_ && Clock::now() - batch_began_ >= stall_after;
}

std::string Journal::problem() const {
    return has_stalled() ? hang : problem_;
}

void Journal::committed(const Result<>& result) {
    set_problem(result ? "" : result.error().message);
    if (!result)
        add_earlier(gathering_, std::move(*batch_));
    batch_began_ = Clock::now();
    for (const Written& written : std::exchange(batch_callbacks_, {}))
        written(result);
    batch_ = nullptr;
    if (!gathering_.empty() || !gathering_callbacks_.empty() || !result)
        commit_soon(std::chrono::seconds(result || !gathering_callbacks_.empty() ? 0 : 1));
}

void Journal::set_problem(std::string problem) {
    if (problem.empty() && !problem_.empty())
        log_.note(LogLevel::info, "the journal can be written again");
    else if (problem != problem_)
        log_.note(LogLevel::error, problem + "; no setup runs meanwhile, and teardowns go on");
    problem_ = std::move(problem);
}

} // namespace sluarun
