// Says which version of a script a call gets: the file as it is now or, after a bad edit, the last
// good one.
#pragma once

#include "runner/supervisor/calls/dispatcher.hpp"
#include "runner/supervisor/calls/script_file.hpp"

namespace sluarun {

class ScriptSource {
public:
    /// May put another version in place of the one chosen, which is null if there is none.
    using Substitute = std::function<ScriptPointer(ScriptPointer)>;

    ScriptSource(Dispatcher& dispatcher, Log& log, const std::filesystem::path& path,
                 ScriptKind kind);

    static ScriptPointer make_version(forkserver::ScriptText source, ScriptFacts facts);

    /// Takes a version that an earlier supervisor found good.
    void recall(ScriptPointer script) { good_ = std::move(script); }

    /// The same for a text without its facts. It is judged only if the file turns out unusable.
    void fall_back_on(std::string text);

    /// Is told of each version that becomes the good one.
    std::function<void(const ScriptPointer&)> on_accepted;

    /// Looks at the file, and calls `then` once an edit has been judged.
    void refresh(Callback then);

    CallId submit(Order order, Substitute substitute = {});

    /// Judges the file on disk afresh, whatever is serving.
    void inspect_file(std::shared_ptr<Audience> audience,
                      const std::function<void(Inspection)>& done);

    const ScriptPointer& good() const { return good_; }
    const std::string& problem() const { return problem_; }

private:
    void read_file();
    void judge(const ScriptPointer& candidate);
    bool needs_fallback() const { return fallback_ && !good_; }
    void judged(const ScriptPointer& candidate, Inspection inspection);
    void set_problem(std::string problem);

    Dispatcher& dispatcher_;
    Log& log_;
    ScriptFile file_;
    ScriptKind kind_;

    ScriptPointer good_;
    ScriptPointer on_disk_;  // Null if it cannot be read.
    ScriptPointer fallback_; // Null once it has been judged.
    std::string problem_;
    bool judging_ = false;
    bool verdict_due_ = false; // Calls wait for it.
    int chances_ = 0;          // Inspections left, should the runner lose them.
    Clock::time_point judged_at_;
    std::vector<Callback> waiting_;
};

} // namespace sluarun
