// Tells one start of a job from another. Pure.
#pragma once

#include "protocol/kinds/switch/run.hpp"
#include "protocol/slurm/job_record.hpp"

namespace sluarun::slurm {

/// Running, suspended or configuring, and not yet completing.
bool has_its_nodes(std::int64_t state);

bool is_configuring(const JobRecord& job);

/// Names a start by fields that the job's owner cannot change. A controller that was killed may
/// forget a start, and give the next one the same name.
std::string run_identity(std::string_view cluster, const JobRecord& job);

/// Whether `run` was set up for the start that `job`, which has its nodes, is now in.
bool is_run_of(const RunSummary& run, const JobRecord& job);

} // namespace sluarun::slurm
