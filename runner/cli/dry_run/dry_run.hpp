// One dry run of one job, from the start of its supervisor to the last warning. A kind of script
// gives it only a plan.
#pragma once

#include "runner/cli/arguments/job_input.hpp"
#include "runner/cli/dry_run/setup.hpp"
#include "runner/cli/lint/call_warnings.hpp"
#include "runner/cli/report/call_recorder.hpp"

namespace sluarun::cli {

struct DryRun {
    const DryRunSetup& setup;
    JobReport& report;
    Timeline timeline;
    CallRecorder recorder;
    std::unique_ptr<Client> client; // With a `scripts_file`, the plan may close it after its calls.
};

struct DryRunPlan {
    ScriptKind kind;
    std::string scripts_file; // If there are several scripts, the file that names them.
    Dictionary harness;       // See DryRunSetup.
    std::function<Result<InputJob>(const Settings&)> job;
    std::function<void(DryRun&)> make_calls;
    /// Adds the warnings of the script's text. Without this, there are none.
    std::function<void(JobReport&, const Source&)> read_text;
    CallRule* call_warnings = nullptr;
    /// Says what Slurm would have done, and runs any drills.
    std::function<Result<>(DryRun&, const Source&)> conclude;
};

Result<JobReport> dry_run(const Arguments& arguments, const Console& console,
                          const DryRunPlan& plan);

} // namespace sluarun::cli
