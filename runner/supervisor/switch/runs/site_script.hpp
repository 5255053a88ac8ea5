// The site's switch.lua, with the versions of it that must outlast a bad edit and a restart.
#pragma once

#include "runner/supervisor/hosts/requester.hpp"
#include "runner/supervisor/scripts/script_source.hpp"
#include "runner/supervisor/switch/journal/journal.hpp"

namespace sluarun {

class SiteScript {
public:
    SiteScript(Loop& loop, const Settings& settings, Dispatcher& dispatcher, Log& log,
               Journal& journal, const std::map<std::string, StoredScript>& kept);

    /// For want of a state-dir: keeps the last good text in `file`, and falls back on what is
    /// there. It blocks, so it is for before the loop runs.
    void keep_in(std::filesystem::path file);

    ScriptSource& source() { return source_; }

    /// The facts of the serving version; all answers are no if there is none.
    const ScriptFacts& facts() const;

    /// Answers once any edit has been judged.
    void describe_to(const RequesterPointer& requester);

    /// Another script may have taken the place of the one whose teardown a run was set up to get.
    Result<ScriptPointer> for_teardown(bool script_had_teardown) const;

    std::function<void(const ScriptPointer&)> on_change = [](const ScriptPointer&) {};

private:
    void accepted(const ScriptPointer& script);

    Log& log_;
    Journal& journal_;
    ScriptSource source_;
    ScriptPointer with_teardown_;
    std::filesystem::path kept_file_;
    std::string kept_text_;
    Worker keeper_;
};

} // namespace sluarun
