// What a node can learn about a job: whether it is managed, and with what jobinfo.
#pragma once

#include "client/slurm/daemon.hpp"
#include "client/slurm/seal.hpp"

namespace sluarun::slurm {

struct ManagedJob {
    Settings settings;
    Parcel parcel;
    std::string partition;
};

/// Nothing if the controller left no jobinfo for the steps. `claimed_restart_count` is the job's
/// own word, and can only cause the controller to be asked again.
Result<std::optional<ManagedJob>> look_up_job(const SlurmConfig& config, std::uint32_t job_id,
                                              std::int64_t claimed_restart_count);

void forget_job(const SlurmConfig& config, std::uint32_t job_id);
void forget_all_jobs(const SlurmConfig& config);

} // namespace sluarun::slurm
