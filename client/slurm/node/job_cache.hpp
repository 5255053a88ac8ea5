// A node's copy of a job's record, so that not every step there asks the controller.
//
// A node cannot see which start of a job a step belongs to: a controller that was killed may start
// the job again with nothing changed that reaches us. So the batch step always asks, and hands the
// tag of the answer to the job's other steps in their environment.
#pragma once

#include "protocol/slurm/job_record.hpp"

#include <filesystem>
#include <functional>

namespace sluarun::slurm {

std::string tag_of(const JobRecord& job);

class JobCache {
public:
    /// Several nodes may share one `spool`.
    JobCache(std::filesystem::path spool, std::string node);

    /// The copy, if it has this `tag` and is not old, or was made while we waited for it. Else
    /// what `fetch` gives, which is kept if it can be. Steps that start together take turns.
    Result<JobRecord> get(std::uint32_t job_id, std::string_view tag,
                          const std::function<Result<JobRecord>()>& fetch) const;

    /// Also removes the old copies.
    void remove(std::uint32_t job_id) const;

    /// They are of no more use, and this node may have missed their jobs' ends.
    void remove_old() const;

    void remove_all() const;

private:
    std::filesystem::path file_of(std::uint32_t job_id) const;
    void remove_older_than(std::filesystem::file_time_type time) const;

    std::filesystem::path spool_;
    std::string prefix_;
};

} // namespace sluarun::slurm
