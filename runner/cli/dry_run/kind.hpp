// What the commands know of a kind of script. kinds.cpp lists them.
#pragma once

#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/lint/source.hpp"
#include "runner/cli/report/observations.hpp"

namespace sluarun::cli {

struct DryRunKind {
    ScriptKind kind;
    bool (*is_meant)(const Arguments& arguments);
    CommandFunction* run;
    CommandFunction* call; // Null if its functions cannot be called singly.
    std::vector<Warning> (*text_warnings)(const Source& source);
    std::string_view how_to_run; // For a script that was taken for another kind.
};

const DryRunKind& dry_run_kind(ScriptKind kind);
const DryRunKind& kind_meant_by(const Arguments& arguments);

} // namespace sluarun::cli
