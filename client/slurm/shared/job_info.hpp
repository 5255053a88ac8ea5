// Slurm's description of a job, in our terms.
#pragma once

#include "client/slurm/shared/release.hpp"
#include "protocol/slurm/job_list.hpp"

namespace sluarun::slurm {

JobRecord record_of(const job_info_t& job);
JobRecord brief_of(const job_info_t& job);
ListedJob listing_of(const job_info_t& job);

} // namespace sluarun::slurm
