// Which globals a script's text reads without giving them a value anywhere.
#pragma once

#include "runner/cli/lint/tokens.hpp"

#include <string>

namespace sluarun::cli {

struct GlobalRead {
    std::string name;      // Or, for the tables of the libraries, such as string.rep.
    std::size_t first = 0; // The indexes of its tokens.
    std::size_t last = 0;
};

/// None for a script that could make globals in other ways, as with dofile.
std::vector<GlobalRead> global_reads(Tokens tokens);

} // namespace sluarun::cli
