// Which jobs get a setup, by the `jobs` and `partitions` settings.
#pragma once

#include "protocol/job_record.hpp"
#include "protocol/settings.hpp"

namespace sluarun {

/// A job that has yet to start may name several partitions, of which one must be managed.
bool manages_partition(const Settings& settings, std::string_view partition);

/// By `jobs` alone.
bool manages_network(const Settings& settings, const JobRecord& job);

bool manages(const Settings& settings, const JobRecord& job);

} // namespace sluarun
