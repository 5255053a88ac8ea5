// All that must outlive a restart for a run to be torn down.
#pragma once

#include "protocol/calls/lease.hpp"
#include "protocol/kinds/switch/run.hpp"
#include "protocol/slurm/job_record.hpp"

namespace sluarun {

struct StoredRun {
    RunSummary summary;
    bool script_had_teardown = false; // At the time of the setup.

    // What the journal held stays packed until it is needed, so that a large one opens quickly.
    // It has a sluid only if the host gave one.
    std::variant<JobRecord, std::string> job;
    std::string jobinfo_frame{'\0'};
    std::string setup_cause; // Empty unless its setup failed.
    Leases leases;
};

/// A name or else a number; empty if the job has neither.
std::string owner_of(const JobRecord& job);

/// The run is named `spare` if the job has no sluid.
StoredRun make_stored_run(JobRecord job, Sluid spare = Sluid::none);

/// Pairs of a field's name and its value, in Slurm's pack format, which no release of ours changes.
std::string packed_job(const StoredRun& run);

/// The job as the script sees it, with the run's sluid.
Result<JobRecord> job_of(const StoredRun& run);

/// Whether a start for `job` repeats the one that began `run`, which is of the same job id.
bool is_same_run(const StoredRun& run, const JobRecord& job);

/// Whether `job` is, beyond doubt, that of a run which we had to name ourselves.
bool is_renamed_run(const StoredRun& run, const JobRecord& job);

/// Whether the start that `job` tells of came before or after `run`, as after a requeue or the
/// reuse of a job id. Equal unless its fields show that.
std::weak_ordering compare_starts(const JobRecord& job, const StoredRun& run);

} // namespace sluarun
