// Whether a call did its part, whichever function it was.
#pragma once

#include "protocol/outcome.hpp"
#include "protocol/script_kind.hpp"

namespace sluarun::cli {

/// A switch.lua, unless it defines functions of an HRES script and none of those.
ScriptKind kind_of_script(const ScriptFacts& facts);

/// For a switch.lua: the seven, and the inventory.
std::vector<std::string_view> callable_functions(ScriptKind kind = ScriptKind::switch_script);

bool is_question(std::string_view function);

/// A question's answer.
bool is_yes(const Outcome& outcome);

/// As Slurm judges it: a step function that raised an error passes.
bool passed(std::string_view function, const Outcome& outcome);

} // namespace sluarun::cli
