#include "client/slurm/job_start.hpp"

#include "protocol/hostlist.hpp"
#include "protocol/text.hpp"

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
    // Once a job runs it may shrink or grow.
    return run.job_id == job.job_id() && agrees(run.restart_count, "restart_cnt") &&
           agrees(run.submit_time, "submit_time") &&
           (!is_configuring(job) || are_same_hosts(run.nodes, job.text("nodes")));
}

} // namespace sluarun::slurm
