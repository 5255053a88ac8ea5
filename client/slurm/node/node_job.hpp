// What a node can learn about a job: whether its steps get their functions, and with what jobinfo.
#pragma once

#include "client/slurm/shared/daemon.hpp"
#include "client/slurm/shared/seal.hpp"

namespace sluarun::slurm {

struct ManagedJob {
    Settings settings;
    SealedRun sealed_run;
    std::string partition;
};

struct NodeJob {
    std::optional<ManagedJob> managed;
    std::string tag; // See JobCache.
};

/// Waits, for at most `queue-timeout`, for a jobinfo that should be there. `claimed_tag` is the
/// job's own word.
Result<NodeJob> look_up_job(const SlurmConfig& config, std::uint32_t job_id,
                            std::string_view claimed_tag);

void forget_job(const SlurmConfig& config, std::uint32_t job_id);

/// For slurmd as it starts: forgets all jobs, and from then on those that get no epilog.
void keep_forgetting_jobs(const SlurmConfig& config);

} // namespace sluarun::slurm
