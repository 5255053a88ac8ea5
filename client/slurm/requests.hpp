// What we ask of slurmctld through Slurm's public API. All of it blocks, and none of it may be
// used under the controller's locks.
#pragma once

#include "client/slurm/drain_book.hpp"
#include "protocol/job_record.hpp"

#include <functional>

namespace sluarun::slurm {

/// Called when the controller has not answered for the `failures`th time. It waits and says
/// whether to try again. A refusal is never tried again.
using Persistence = std::function<bool(int failures)>;

/// The detail of a job's resources grows with its nodes, so its nodes must not all ask for it.
enum class Detail { without, with };

Result<JobRecord> load_job(std::uint32_t job_id, Detail detail, const Persistence& persist);
Result<> set_admin_comment(std::uint32_t job_id, std::string text, const Persistence& persist);

Result<std::vector<ListedJob>> list_jobs();
Result<std::vector<NodeState>> list_nodes();
Result<NodeState> load_node(std::string name);
Result<> change_nodes(const NodeNames& nodes, NodeChange change, const Persistence& persist = {});

/// A hostlist of exactly these.
std::string comma_separated(const NodeNames& nodes);

} // namespace sluarun::slurm
