// The mistakes that a script's text shows, and so also those in lines that do not run.
#pragma once

#include "runner/cli/lint/source.hpp"
#include "runner/cli/report/observations.hpp"

namespace sluarun::cli {

using Renaming = std::pair<std::string_view, std::string_view>;

/// Empty if `table` does not have the name.
std::string_view renamed(std::string_view name, std::span<const Renaming> table);

/// How a kind's functions get misnamed, beyond slips of spelling.
struct NameHints {
    std::vector<std::string_view> prefixes; // That get left out. The last is Slurm's alone.
    std::span<const Renaming> old_names;
    std::string_view renamed_in; // The release.
    std::string_view manual;
};

/// Functions that Slurm will never call.
std::vector<Warning> misnamed_functions(const Source& source, const Contract& contract,
                                        const NameHints& hints = {});

/// Whether a question's yes may really have been a code of 0.
bool may_answer_zero(const Source& source);

} // namespace sluarun::cli
