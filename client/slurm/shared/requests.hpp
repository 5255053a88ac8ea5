// What we ask of slurmctld through Slurm's public API. Each is one attempt that blocks, and none
// may be made under the controller's locks. A failure is retryable if no answer came.
#pragma once

#include "client/slurm/shared/nodes.hpp"
#include "protocol/slurm/job_list.hpp"
#include "protocol/slurm/job_record.hpp"

namespace sluarun::slurm {

enum class Detail {
    brief,          // What tells one start from another, and whether it is managed.
    whole,          // All that a script sees, but for the next.
    with_resources, // These grow with the job's nodes.
};

Result<JobRecord> load_job(std::uint32_t job_id, Detail detail);
Result<> set_admin_comment(std::uint32_t job_id, std::string text);

/// Reaches the terminal of an srun or salloc.
Result<> notify_job(std::uint32_t job_id, std::string text);

/// Asks the job's batch host, not the controller. No answer counts as no.
bool has_batch_step(const JobRecord& job);

Result<std::vector<ListedJob>> list_jobs();

/// In brief, the jobs that have their nodes.
Result<std::vector<JobRecord>> list_running_jobs();

Result<std::vector<std::string>> list_partitions();
Result<std::vector<NodeState>> list_nodes();
Result<NodeState> load_node(std::string name);
Result<> change_nodes(const NodeNames& nodes, NodeChange change);

} // namespace sluarun::slurm
