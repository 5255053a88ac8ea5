// The mistakes that are particular to a switch.lua.
#pragma once

#include "runner/cli/lint/call_warnings.hpp"

namespace sluarun::cli {

inline constexpr std::array<std::string_view, 3> step_fields{"job_id", "partition", "sluid"};

/// Whether it is nil for an ordinary batch job, on a cluster with accounting.
bool is_often_unset(const JobField& field);

/// Those that show without a call.
std::vector<Warning> switch_text_warnings(const Source& source);

CallRule switch_call_warnings;

} // namespace sluarun::cli
