// The job that a command is about, from --job, --job-id and --set.
#pragma once

#include "runner/cli/arguments/arguments.hpp"
#include "runner/cli/report/job_report.hpp"

namespace sluarun::cli {

/// Slurm's usual ClusterName, for a job that names none.
inline constexpr std::string_view made_up_cluster = "cluster";
inline constexpr std::string_view made_up_account = "dryrun";

struct InputJob {
    JobRecord record;
    std::vector<Warning> warnings;
};

/// The content of a file, or of standard input if `name` is "-".
Result<std::string> read_input(const std::string& name, std::size_t limit);

/// Puts the file's name before a complaint about its content.
Error about_input(const std::string& name, const Error& error);

/// Only what the arguments say.
Result<InputJob> given_job(const Arguments& arguments);

/// With --set applied.
Result<InputJob> modified(InputJob job, const Arguments& arguments);

/// Under --live, and under a mock, where nothing real is touched.
bool may_touch_live_job(const Arguments& arguments);

/// Whether --set gives the field a value.
bool is_assigned(const Arguments& arguments, FieldId field);

/// Without --job, a made-up job. Refuses one that is still running, unless that may be.
Result<InputJob> dry_run_job(const Arguments& arguments);

/// Puts it into a partition that is managed, unless --set has chosen one.
void fit_made_up_job(JobRecord& job, const Arguments& arguments, const Settings& settings);

/// A like job with an id that Slurm never gives out and, if the nodes are made up, other ones.
JobRecord neighbour_of(JobRecord job, std::uint32_t number);

} // namespace sluarun::cli
