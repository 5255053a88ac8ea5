// The two kinds of JSON object that describe a job.
#pragma once

#include "runner/jobfile/formats.hpp"
#include "runner/jobfile/json_outline.hpp"

namespace sluarun::jobfile {

/// As scontrol, squeue and slurmrestd write it.
Result<Job> read_slurm_job(const JsonObject& object, Purpose purpose);

/// Written by hand, with the field names and values that a script sees.
Result<Job> read_flat_job(const JsonObject& object);

/// A job state given as a number, a name or a list of names.
Result<Value> job_state_from_json(const Value& json);

} // namespace sluarun::jobfile
