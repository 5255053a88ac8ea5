// Names that nothing defines, and what else worked only under Lua 5.1.
#pragma once

#include "runner/cli/lint/source.hpp"
#include "runner/cli/report/observations.hpp"

namespace sluarun::cli {

/// `undefined` has those of the script's `global_reads` that are nil after its top level.
std::vector<Warning> undefined_names(const Source& source, const Notes& undefined);

/// Where the result of os.execute is taken for a number.
std::vector<Warning> old_execute_results(const Source& source);

} // namespace sluarun::cli
