#include "runner/supervisor/switch/history/history.hpp"

#include <ranges>

namespace sluarun {
namespace {

using namespace std::chrono_literals;

// While the file cannot be written. The log has a line for each run too.
constexpr std::size_t max_unwritten = 50'000;

} // namespace

History::History(Loop& loop, const Settings& settings, Log& log)
    : settings_(settings), log_(log), retry_(loop), worker_(loop) {
    if (!settings.state_dir.empty())
        file_ = std::make_shared<HistoryFile>(settings.state_dir / "history.db");
    follow_settings();
}

// NOLINTNEXTLINE(bugprone-exception-escape): an abort here is a crash, which the journal survives.
History::~History() {
    write();
    // Closing the file may block too, so the worker is the last to hold it.
    if (file_)
        worker_.run([file = std::move(file_)] { return Callback(); });
}

void History::add(const StoredRun& run, CallVerdict teardown) {
    if (!file_ || settings_.history_days == 0 || unwritten_.size() >= max_unwritten)
        return;
    const CallVerdict setup{run.setup_cause.empty() ? CallVerdict::ok : CallVerdict::failed,
                            run.setup_cause};
    unwritten_.push_back(
        {{run.summary, {}, Clock::since_1970().count(), setup, std::move(teardown)},
         run.jobinfo_frame});
    if (writes_under_way_ == 0 && !retry_.pending())
        write();
}

void History::follow_settings() {
    if (!file_ || settings_.history_days > 0)
        return;
    unwritten_.clear();
    worker_.run([file = file_] {
        file->remove();
        return Callback();
    });
}

std::int64_t History::kept_since() const {
    return (Clock::since_1970() - std::chrono::days(settings_.history_days)).count();
}

void History::write() {
    if (unwritten_.empty())
        return;
    if (writes_under_way_++ == 0)
        write_began_ = Clock::now();
    worker_.run([this, file = file_, batch = std::exchange(unwritten_, {}),
                 since = kept_since()] mutable {
        const Result<> result = file->add(batch, since);
        return
            [this, result, batch = std::move(batch)] mutable { written(result, std::move(batch)); };
    });
}

void History::written(const Result<>& result, std::vector<HistoryEntry> batch) {
    --writes_under_way_;
    write_began_ = Clock::now();
    const std::string problem = result ? "" : result.error().message;
    if (std::exchange(problem_, problem) != problem && !result)
        log_.note(LogLevel::error, problem);
    if (result)
        return write();
    unwritten_.insert_range(unwritten_.begin(), std::views::as_rvalue(batch));
    retry_.start(2s, [this] { write(); });
}

void History::find(request::GetHistory request, std::function<void(Result<HistoryPage>)> done) {
    if (!file_)
        return done(Error{"this supervisor has no state-dir, and so no history"});
    if (has_stalled())
        return done(Error{problem()});
    write();
    worker_.run([file = file_, request = std::move(request), done = std::move(done),
                 since = kept_since()] mutable {
        return std::bind_front(std::move(done), file->find(request, since));
    });
}

bool History::has_stalled() const {
    return writes_under_way_ > 0 && Clock::now() - write_began_ > 10 * stall_after;
}

std::string History::problem() const {
    return has_stalled() ? "a write to the history hangs" : problem_;
}

} // namespace sluarun
