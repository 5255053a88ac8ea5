// Runs one program to its end, without a shell.
#pragma once

#include "protocol/base/duration.hpp"
#include "protocol/base/limits.hpp"
#include "protocol/base/result.hpp"

#include <optional>
#include <vector>

namespace sluarun {

inline constexpr std::size_t max_program_output_bytes = 16 * mebibyte; // Of each stream.

struct ProgramOrder {
    std::vector<std::string> arguments; // The first is looked for on this process's PATH.
    std::string input;
    std::vector<std::pair<std::string, std::optional<std::string>>> variables; // To set or unset.
    Duration timeout{};
};

struct ProgramResult {
    int exit_status = 0;
    std::string output;
    std::string errors;
};

/// Fails unless the program exits by itself. One that is given up is killed, with all below it.
Result<ProgramResult> run_subprocess(ProgramOrder order);

} // namespace sluarun
