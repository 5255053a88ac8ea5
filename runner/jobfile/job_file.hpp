// Reads the job records that admins have: scontrol's text, Slurm's JSON, or our own flat JSON.
#pragma once

#include "protocol/slurm/job_list.hpp"
#include "protocol/slurm/job_record.hpp"

namespace sluarun::jobfile {

struct Job {
    JobRecord record;
    std::vector<std::string> notes; // What an admin should know about how it was read.
};

/// The job with this id or, without one, the only job in `content`. With a `part` such as _11
/// or +1, the id is that of an array or of a heterogeneous job.
Result<Job> read_job(std::string_view content, std::optional<std::uint32_t> job_id = {},
                     std::string_view part = {});

/// Every job in `content`, for reconciling. Fails if the list may be incomplete.
Result<std::vector<ListedJob>> read_job_list(std::string_view content);

/// Applies FIELD=VALUE, as typed after --set.
Result<> assign_field(JobRecord& job, std::string_view assignment);

} // namespace sluarun::jobfile
