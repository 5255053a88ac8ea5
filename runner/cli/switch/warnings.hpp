// The mistakes that are particular to a switch.lua.
#pragma once

#include "runner/cli/lint/call_warnings.hpp"

namespace sluarun::cli {

inline constexpr std::array<std::string_view, 3> step_fields{"job_id", "partition", "sluid"};

/// Functions that Slurm will never call, and fields that do not exist.
std::vector<Warning> switch_text_warnings(const Source& source);

CallRule switch_call_warnings;

} // namespace sluarun::cli
