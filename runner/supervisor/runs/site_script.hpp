// The site's switch.lua, with the versions of it that must outlast a bad edit and a restart.
#pragma once

#include "runner/supervisor/calls/script_source.hpp"
#include "runner/supervisor/journal/journal.hpp"
#include "runner/supervisor/requester.hpp"

namespace sluarun {

class SiteScript {
public:
    SiteScript(Dispatcher& dispatcher, Log& log, Journal& journal,
               const std::filesystem::path& path, const std::map<std::string, StoredScript>& kept);

    /// For want of a journal: keeps the last good text in `file`, and falls back on what is there.
    void keep_in(std::filesystem::path file);

    ScriptSource& source() { return source_; }

    /// The facts of the serving version; all answers are no if there is none.
    ScriptFacts facts() const;
    bool blocks_completion() const;

    /// Answers once any edit has been judged.
    void describe_to(const RequesterPointer& requester);

    /// A half-saved file may have lost the teardown that a run was set up to get.
    CallId submit_teardown(Order order, bool script_had_teardown);

    std::function<void(const ScriptFacts&)> on_change;

private:
    void accepted(const ScriptPointer& script);

    Dispatcher& dispatcher_;
    Log& log_;
    Journal& journal_;
    ScriptSource source_;
    ScriptPointer with_teardown_;
    std::filesystem::path kept_file_;
    std::string kept_text_;
};

} // namespace sluarun
