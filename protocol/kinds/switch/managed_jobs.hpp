// Which jobs get a setup, by the `jobs` and `partitions` settings.
#pragma once

#include "protocol/settings/settings.hpp"
#include "protocol/slurm/job_record.hpp"

namespace sluarun {

/// Of a list, the first counts: that is where Slurm puts the one that a job has started in.
bool manages_partition(const Settings& settings, std::string_view partition);

/// By `jobs` alone.
bool manages_network(const Settings& settings, const JobRecord& job);

bool manages(const Settings& settings, const JobRecord& job);

} // namespace sluarun
