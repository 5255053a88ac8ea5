#include "client/slurm/shared/job_start.hpp"

#include "client/slurm/shared/nodes.hpp"
#include "protocol/base/text.hpp"

#include <algorithm>

namespace sluarun::slurm {

bool has_its_nodes(std::int64_t state) {
    const std::int64_t base = state & job_state::base_mask;
    return (base == job_state::running || base == job_state::suspended) &&
           (state & job_state::completing) == 0;
}

bool is_configuring(const JobRecord& job) {
    return (job.integer("job_state") & job_state::configuring) != 0;
}

std::string run_identity(std::string_view cluster, const JobRecord& job) {
    // The submit time keeps apart two jobs that were given the same id.
    return formatted("sluarun 1 {} {} {} {} {}", job.job_id(), job.integer("restart_cnt"),
                     job.integer("submit_time"), job.integer("user_id"), cluster);
}

bool is_run_of(const RunSummary& run, const JobRecord& job) {
    const auto agrees = [&](const std::optional<std::int64_t>& kept, FieldId field) {
        return !kept || *kept == job.integer(field);
    };
    const auto has_its_hosts = [&] {
        NodeNames set_up = node_names(run.nodes);
        std::ranges::sort(set_up);
        return std::ranges::all_of(node_names(job.text("nodes")), [&](const std::string& node) {
            return std::ranges::binary_search(set_up, node);
        });
    };
    // A job can lose nodes at any time, and gain some once it runs.
    return run.job_id == job.job_id() && agrees(run.restart_count, "restart_cnt") &&
           agrees(run.submit_time, "submit_time") && (!is_configuring(job) || has_its_hosts());
}

} // namespace sluarun::slurm
