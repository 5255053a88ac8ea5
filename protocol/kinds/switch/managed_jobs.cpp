#include "protocol/kinds/switch/managed_jobs.hpp"

#include "protocol/base/text.hpp"

#include <algorithm>

namespace sluarun {

bool manages_partition(const Settings& settings, std::string_view partition) {
    return settings.partitions.empty() ||
           std::ranges::contains(settings.partitions, take_until(partition, ','));
}

bool manages_network(const Settings& settings, const JobRecord& job) {
    return settings.jobs == ManagedJobs::all || job.has_network();
}

bool manages(const Settings& settings, const JobRecord& job) {
    return manages_network(settings, job) && manages_partition(settings, job.text("partition"));
}

} // namespace sluarun
