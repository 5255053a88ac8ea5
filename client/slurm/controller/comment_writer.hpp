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

    /// Puts `text` where the owner looks: on the terminal of an srun, or in a batch job's part of
    /// that kind. `done` gets the job as it was before.
    void tell_owner(std::uint32_t job_id, CommentPart::Kind kind, std::string text,
                    std::function<void(const Result<JobRecord>&)> done);

    /// The same for a job that goes on to run, and so only if it has a terminal.
    void notify(const JobRecord& job, const std::string& text);

    void stop() { requests_.stop(); }

private:
    RequestQueue requests_{"sluarun-write"};
};

} // namespace sluarun::slurm
