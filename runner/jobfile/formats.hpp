// The reader of each format walks a file job by job, and converts a job only when asked to.
#pragma once

#include "runner/jobfile/job_file.hpp"
#include "runner/jobfile/json_outline.hpp"

#include <functional>

namespace sluarun::jobfile {

enum class Purpose {
    one_job, // Every field of one job is wanted.
    listing, // Only what a `ListedJob` holds is wanted, but no job may be missing.
};

using ReadJob = std::function<Result<Job>()>;

/// An error ends the walk. `read` is valid only during the call.
using JobVisitor = std::function<Result<>(std::uint32_t job_id, const ReadJob& read)>;

/// Whether a record of `scontrol show job`, or a JSON document, begins where `text` does.
bool starts_scontrol_record(std::string_view text);
bool starts_json(std::string_view text);

/// `start` is where the first record or the document begins, below any pasted prompt.
Result<> visit_scontrol_jobs(std::string_view content, std::size_t start, Purpose purpose,
                             const JobVisitor& visit);
Result<> visit_json_jobs(std::string_view content, std::size_t start, Purpose purpose,
                         const JobVisitor& visit);

// The two kinds of JSON object that describe a job.

bool is_accounting_job(const JsonObject& object);

/// As scontrol, squeue, sacct and slurmrestd write it.
Result<Job> read_slurm_job(const JsonObject& object, Purpose purpose);

/// Written by hand, with the field names and values that a script sees.
Result<Job> read_flat_job(const JsonObject& object);

/// A job state given as a number, a name or a list of names.
Result<Value> job_state_from_json(const Value& json);

} // namespace sluarun::jobfile
