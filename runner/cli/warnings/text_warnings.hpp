// The mistakes that a script's text shows, and so also those in lines that do not run.
#pragma once

#include "runner/cli/story/observations.hpp"
#include "runner/cli/warnings/source.hpp"

#include <array>

namespace sluarun::cli {

inline constexpr std::array<std::string_view, 3> step_fields{"job_id", "partition", "sluid"};

/// Functions that Slurm will never call, and fields that do not exist.
std::vector<Warning> text_warnings(const Source& source);

/// `subject` is "job" or "step".
Warning unknown_field(std::string_view subject, std::string_view field, std::string place);

/// Whether a question's yes may really have been a code of 0.
bool may_answer_zero(const Source& source);

} // namespace sluarun::cli
