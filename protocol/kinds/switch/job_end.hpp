// Two rules for the end of a job, which the client, the plugin and the supervisor all follow.
#pragma once

#include "protocol/kinds/switch/contract.hpp"

namespace sluarun {

struct JobEnd {
    bool during_setup = false;
    bool setup_raised = false;
    std::optional<bool> script_blocks; // Unset while the script's answer is unknown.
};

/// Whether the job's nodes are kept from other jobs until its teardown has ended. Nothing if that
/// cannot be known yet.
std::optional<bool> holds_nodes(const JobEnd& end);

bool blocks_completion(const ScriptFacts& script);

/// The job as its teardown sees it: the setup's record, brought up to date from `now`.
JobRecord job_for_teardown(JobRecord at_setup, const JobRecord& now);

/// Without the fields in which an ended job's record no longer describes the run that ended.
JobRecord without_stale_fields(JobRecord job);

} // namespace sluarun
