// Whether a call did its part, whichever function of switch.lua it was.
#pragma once

#include "protocol/outcome.hpp"

namespace sluarun::cli {

/// The seven, and the inventory.
std::vector<std::string_view> callable_functions();

bool is_question(std::string_view function);

/// A question's answer.
bool is_yes(const Outcome& outcome);

/// As Slurm judges it: a step function that raised an error passes.
bool passed(std::string_view function, const Outcome& outcome);

} // namespace sluarun::cli
