// Says which version of a script a call gets: the file as it is now or, after a bad edit, the last
// good one. That one also serves while the file cannot be reached, or an edit is slow to load.
#pragma once

#include "runner/supervisor/calls/dispatcher.hpp"
#include "runner/supervisor/io/worker.hpp"
#include "runner/supervisor/scripts/script_file.hpp"

namespace sluarun {

class ScriptSource {
public:
    ScriptSource(Loop& loop, const Settings& settings, Dispatcher& dispatcher, Log& log,
                 const std::filesystem::path& path, ScriptKind kind);

    static ScriptPointer make_version(forkserver::ScriptText source, ScriptFacts facts);

    /// Takes a version that an earlier supervisor found good.
    void recall(ScriptPointer script) { good_ = std::move(script); }

    /// The same for a text without its facts. It is judged only if the file turns out unusable.
    void fall_back_on(std::string text);

    /// Is told of each version that becomes the good one.
    std::function<void(const ScriptPointer&)> on_accepted;

    /// Begins to read the file, for a call that is to come.
    void look();

    /// Calls `then` once the file has been read afresh and an edit has been judged, or
    /// once that has stalled.
    void refresh(Callback then);

    /// With no good version this is the bad one, so that a call ends as it would in Slurm.
    Result<ScriptPointer> serving() const;

    /// The call sees every edit from before `since`. Its script is `serving`, unless it has its own
    /// choice.
    CallId submit(CallOrder order, Clock::time_point since = Clock::now());

    /// Judges the file on disk afresh, whatever is serving.
    void inspect_file(const InspectionTarget& target, const std::shared_ptr<CallObserver>& observer,
                      const std::function<void(Inspection)>& done);

    const ScriptPointer& good() const { return good_; }
    const std::string& problem() const { return problem_; }
    void report_stalls(Status& status) const;

private:
    using Reading = Result<std::optional<std::string>>;
    struct Waiter {
        Clock::time_point since;
        Clock::time_point began;
        Callback then;
        CallId call = 0; // If it is one, only its own deadline ends a wait that has no script.
    };

    void took(Reading text);
    void release_waiters();
    bool may_go(const Waiter& waiter);
    Duration patience() const;
    std::string hung_read() const;
    void note_functions(std::string_view called, const Outcome& outcome);
    void judge(const ScriptPointer& candidate);
    void judged(const ScriptPointer& candidate, Inspection inspection);
    void set_problem(std::string problem);

    Loop& loop_;
    const Settings& settings_;
    Dispatcher& dispatcher_;
    Log& log_;
    const std::filesystem::path path_;
    const ScriptKind kind_;

    ScriptPointer good_;
    ScriptPointer on_disk_;  // Null if it cannot be read.
    ScriptPointer fallback_; // Null once it has been judged.
    std::string problem_;

    std::shared_ptr<ScriptFile> file_; // The reader's.
    std::optional<Clock::time_point> reading_since_;
    Clock::time_point read_since_; // When the last reading that has ended began.
    std::deque<std::function<void(const Reading&)>> after_reading_;

    std::set<forkserver::ScriptId> judging_;
    std::optional<Clock::time_point> verdict_due_since_; // On an edit. Calls wait for it.
    int chances_ = 0; // Inspections left, should the runner lose them.
    Clock::time_point judged_at_;

    std::deque<Waiter> waiting_;
    Timer timer_;
    Worker reader_;
};

} // namespace sluarun
