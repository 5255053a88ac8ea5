// What we ask of slurmctld through Slurm's public API. Each is one attempt that blocks, and none
// may be made under the controller's locks.
#pragma once

#include "client/slurm/drain_state.hpp"
#include "protocol/job_record.hpp"

namespace sluarun::slurm {

template <typename T = std::monostate>
struct Response : Result<T> {
    using Result<T>::Result;

    /// The failure of another request.
    template <typename Other>
    static Response failed_as(const Response<Other>& other) {
        Response response = other.error();
        response.worth_repeating = other.worth_repeating;
        return response;
    }

    bool worth_repeating = false; // The controller gave no answer, as opposed to a refusal.
};

enum class Detail {
    brief,          // What tells one start from another, and whether it is managed.
    whole,          // All that a script sees, but for the next.
    with_resources, // These grow with the job's nodes.
};

Response<JobRecord> load_job(std::uint32_t job_id, Detail detail);
Response<> set_admin_comment(std::uint32_t job_id, std::string text);

/// Reaches the terminal of an srun or salloc.
Response<> notify_job(std::uint32_t job_id, std::string text);

/// Asks the job's batch host, not the controller. No answer counts as no.
bool has_batch_step(const JobRecord& job);

Response<std::vector<ListedJob>> list_jobs();

/// In brief, the jobs that have their nodes.
Response<std::vector<JobRecord>> list_running_jobs();

Response<std::vector<std::string>> list_partitions();
Result<std::vector<NodeState>> list_nodes();
Result<NodeState> load_node(std::string name);
Response<> change_nodes(const NodeNames& nodes, NodeChange change);

} // namespace sluarun::slurm
