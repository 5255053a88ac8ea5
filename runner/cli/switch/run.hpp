// sluarun run and sluarun call, for a switch.lua.
#pragma once

#include "runner/cli/dry_run/dry_run.hpp"
#include "runner/cli/dry_run/kind.hpp"
#include "runner/cli/switch/job_driver.hpp"

namespace sluarun::cli {

/// Lets `act` take the job through its calls, and runs the drills if asked.
Result<JobReport> dry_run_switch(const Arguments& arguments, const Console& console,
                                 Result<InputJob> job,
                                 const std::function<void(JobDriver&, const JobRecord&)>& act);

CommandFunction call_switch;

/// What Slurm would have done with the job and its nodes.
void show_conclusion(const Console& console, const JobReport& report, const RunResults& results);

} // namespace sluarun::cli
