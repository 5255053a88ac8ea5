#include "runner/supervisor/journal/journal.hpp"

namespace sluarun {
namespace {

constexpr std::chrono::milliseconds between_looks{250};
constexpr Duration look_holds_for = 4 * between_looks;

} // namespace

Journal::Journal(Loop& loop, Log& log, std::unique_ptr<JournalFile> file, const StateFolder* shared)
    : loop_(loop), log_(log), file_(std::move(file)), shared_(shared), timer_(loop) {
    if (file_)
        thread_ = std::thread([this] { write_until_closed(); });
}

// NOLINTNEXTLINE(bugprone-exception-escape): an abort here is a crash, which the journal survives.
Journal::~Journal() {
    if (!file_)
        return;
    {
        const std::lock_guard lock(mutex_);
        closed_ = true;
    }
    wake_.notify_one();
    thread_.join();
    end_if_taken_over();
    take_back_batch();
    if (const auto result = gathering_.empty() ? Result<>() : file_->commit(gathering_); !result)
        log_.note(LogLevel::error, result.error().message);
}

void Journal::put(const StoredRun& run, Written written) {
    if (file_)
        gathering_.runs[run.summary.sluid] = run;
    changed(std::move(written));
}

void Journal::erase(Sluid sluid, Written written) {
    if (file_)
        gathering_.runs[sluid] = std::nullopt;
    changed(std::move(written));
}

void Journal::keep(const std::string& role, StoredScript script) {
    if (file_)
        gathering_.scripts[role] = std::move(script);
    changed({});
}

void Journal::changed(Written written) {
    if (!file_)
        return written ? written({}) : void();
    if (written)
        gathering_callbacks_.push_back(std::move(written));
    if (!writing_ && (!timer_.pending() || !problem_.empty()))
        commit_soon({});
}

void Journal::commit_soon(Duration delay) {
    timer_.start(delay, [this] { hand_over(); });
}

void Journal::hand_over() {
    writing_ = true;
    batch_ = std::exchange(gathering_, {});
    batch_callbacks_ = std::exchange(gathering_callbacks_, {});
    {
        const std::lock_guard lock(mutex_);
        batch_ready_ = true;
    }
    wake_.notify_one();
}

void Journal::write_until_closed() {
    const auto has_work = [this] { return batch_ready_ || closed_; };
    std::unique_lock lock(mutex_);
    while (true) {
        while (shared_ && !wake_.wait_for(lock, between_looks, has_work)) {
            lock.unlock();
            end_if_taken_over();
            lock.lock();
        }
        wake_.wait(lock, has_work);
        if (closed_)
            return;
        batch_ready_ = false;
        lock.unlock();
        const Result<> result = file_->commit(batch_);
        const Result<> health = result && !problem_.empty() ? file_->probe() : result;
        end_if_taken_over();
        loop_.post([this, result, health] { committed(result, health); });
        lock.lock();
    }
}

bool Journal::is_surely_ours() const {
    return !shared_ || Clock::now() - ours_at_.load() < look_holds_for;
}

void Journal::end_if_taken_over() {
    if (!shared_)
        return;
    const auto looked = Clock::now();
    if (shared_->was_taken_over()) {
        // As a crash, so that no file is tidied away. The fork server ends the calls.
        write_all(STDERR_FILENO, "another controller has taken the state-dir over\n");
        ::_exit(EXIT_FAILURE);
    }
    if (const auto before = ours_at_.exchange(looked); Clock::now() - before >= look_holds_for)
        loop_.post([this] { on_sure_again(); });
}

void Journal::committed(const Result<>& result, const Result<>& health) {
    std::string problem = health ? "" : health.error().message;
    if (problem != problem_)
        log_.note(health ? LogLevel::info : LogLevel::error,
                  health ? "the journal can be written again"
                         : problem + "; setups are refused until it can be, and teardowns go on");
    problem_ = std::move(problem);

    if (result)
        batch_ = {};
    take_back_batch();
    for (const Written& written : std::exchange(batch_callbacks_, {}))
        written(result);
    writing_ = false;
    if (!gathering_.empty() || !health)
        commit_soon(std::chrono::seconds(health || !gathering_callbacks_.empty() ? 0 : 1));
}

/// Of two changes to one run, the one still being gathered is the later, and stays.
void Journal::take_back_batch() {
    gathering_.runs.merge(batch_.runs);
    gathering_.scripts.merge(batch_.scripts);
    batch_ = {};
}

} // namespace sluarun
