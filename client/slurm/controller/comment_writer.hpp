// Changes our part of jobs' AdminComments. It has threads of its own, since slurmctld may keep an
// update waiting for slurmdbd.
#pragma once

#include "client/slurm/controller/request_queue.hpp"
#include "client/slurm/shared/admin_comment.hpp"

namespace sluarun::slurm {

class CommentWriter {
public:
    using Done = std::function<void(const Result<>&)>;

    /// Does nothing if that start of the job is over by then. No `part` removes ours.
    void write(const JobRecord& job, std::optional<CommentPart> part, const Done& done);

    /// Tells the owner why the job is refused. `done` hears whether it still had its nodes.
    void explain_refusal(std::uint32_t job_id, std::string cause, std::function<void(bool)> done);

    void stop() { requests_.stop(); }

private:
    RequestQueue requests_{"sluarun-write"};
};

} // namespace sluarun::slurm
