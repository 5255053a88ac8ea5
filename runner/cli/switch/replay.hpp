// A failed call that a supervisor saved, made fit for a dry run.
#pragma once

#include "protocol/kinds/switch/failed_call.hpp"
#include "runner/cli/arguments/job_input.hpp"

namespace sluarun::cli {

/// Reads --replay. It was a real job's call, so it is refused without --mock or --live.
Result<FailedCall> read_replay(const Arguments& arguments);

/// The call's job with --set applied. Of a step's job, only what the step shows.
Result<InputJob> job_of(const FailedCall& call, const Arguments& arguments);

/// The call, about `job`.
Invocation replayed(const FailedCall& call, const JobRecord& job);

} // namespace sluarun::cli
