// All that differs between Slurm 22.05 to 26.05.
#pragma once

#include "protocol/slurm/job_record.hpp"

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurm_version.h>

#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(22, 5, 0)
#error "sluarun's plugins need Slurm 22.05 or later"
#endif

namespace sluarun::slurm::release {

/// The id in a job's record or in a request to change it.
template <typename Job>
auto& job_id(Job& job) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    return job.step_id.job_id;
#else
    return job.job_id;
#endif
}

/// How a request names a job.
inline auto whole_job(std::uint32_t id) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    slurm_step_id_t job{};
    job.job_id = id;
    job.step_id = NO_VAL;
    job.step_het_comp = NO_VAL;
    return job;
#else
    return id;
#endif
}

/// From here on running_in_slurmctld and its like are macros over run_in_daemon(bits).
inline constexpr bool has_daemon_bits = SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0);

/// A job cannot be changed while slurmdbd has yet to answer for its start.
inline bool awaits_accounting([[maybe_unused]] int error) {
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(24, 11, 0)
    return error == ESLURM_JOB_SETTING_DB_INX;
#else
    return false;
#endif
}

/// Slurm's own name for the run, where it has one.
template <typename Job>
Sluid sluid(const Job& job) {
    if constexpr (requires { job.step_id.sluid; })
        return static_cast<Sluid>(job.step_id.sluid);
    else
        return Sluid::none;
}

/// Sets the fields that only some releases have.
template <typename Job>
void add_newer_fields(JobRecord& record, const Job& job) {
    if constexpr (requires { job.container_id; })
        if (job.container_id)
            record.set("container_id", job.container_id);

    if constexpr (requires { job.exclusive + job.oversubscribe; }) {
        record.set("exclusive", job.exclusive);
        record.set("oversubscribe", job.oversubscribe);
    } else {
        // One number stands for both: 0 whole nodes, 1 may share, 2 to 4 whole nodes by user, MCS
        // label or topology, and unset for what the partition says.
        const bool unset = job.shared == NO_VAL16;
        const bool may_share = job.shared == 1;
        record.set("exclusive", unset || may_share ? 0 : std::max<int>(job.shared, 1));
        record.set("oversubscribe", unset ? 2 : int{may_share});
    }
}

} // namespace sluarun::slurm::release
