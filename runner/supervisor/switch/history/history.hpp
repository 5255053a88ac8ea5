// Keeps the closed runs in the state-dir, from a thread of its own. No call ever waits for it.
#pragma once

#include "runner/supervisor/io/worker.hpp"
#include "runner/supervisor/log/log.hpp"
#include "runner/supervisor/switch/history/history_file.hpp"
#include "runner/supervisor/switch/journal/stored_run.hpp"

namespace sluarun {

class History {
public:
    History(Loop& loop, const Settings& settings, Log& log);

    /// Writes what is left.
    ~History();

    void add(const StoredRun& run, CallVerdict teardown);

    /// With `history-days = 0`, removes what was kept.
    void follow_settings();

    /// Sees all that was added before.
    void find(request::GetHistory request, std::function<void(Result<HistoryPage>)> done);

    /// Why runs are not being kept; empty if they are.
    std::string problem() const;

private:
    std::int64_t kept_since() const;
    bool has_stalled() const;
    void write();
    void written(const Result<>& result, std::vector<HistoryEntry> batch);

    const Settings& settings_;
    Log& log_;
    std::shared_ptr<HistoryFile> file_; // The worker's. Null without a state-dir.
    std::vector<HistoryEntry> unwritten_;
    std::size_t writes_under_way_ = 0;
    Clock::time_point write_began_;
    std::string problem_;
    Timer retry_;
    Worker worker_;
};

} // namespace sluarun
