// What `status` and `history` share: which runs are meant, and a run as JSON.
#pragma once

#include "protocol/kinds/switch/run.hpp"
#include "runner/cli/arguments/arguments.hpp"

namespace sluarun::cli {

/// From RUN, which is a job id, a sluid or else a node, and --node.
Result<RunFilter> wanted_runs(const Arguments& arguments);

Dictionary run_json(const RunSummary& run, std::string_view state, const Jobinfo& jobinfo);

} // namespace sluarun::cli
