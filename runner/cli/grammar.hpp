// The commands, their options and their help.
#pragma once

#include "runner/cli/arguments/arguments.hpp"

namespace sluarun::cli {

/// `words` does not include the program's name.
Result<Arguments> parse_arguments(std::vector<std::string> words);

} // namespace sluarun::cli
