#include "runner/cli/switch/run.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/report/report_json.hpp"
#include "runner/cli/switch/drills.hpp"
#include "runner/cli/switch/warnings.hpp"

namespace sluarun::cli {
namespace {

/// Only if the script has loaded for a setup.
void add_text_warnings(JobReport& report, const Source& source) {
    if (report.calls.empty() || report.calls.front().function != switch_function::job_start)
        return;
    const bool is_undefined = report.calls.front().outcome.ending == Ending::undefined;
    if (is_undefined || !source.facts().functions.empty())
        add_new(report.warnings, switch_text_warnings(source));
    if (!is_undefined || switch_contract.describes(source.facts()))
        return;
    std::string_view mend = "Define slurm_switch_job_start; switch.lua(5) has the rest.";
    for (const ScriptKind other : all_kinds())
        if (contract_of(other).describes(source.facts()))
            mend = dry_run_kind(other).how_to_run;
    report.warnings.push_back(
        {"no-functions",
         "The script defines none of the functions of a switch.lua, so nothing "
         "was tried, and a supervisor would ignore it as an edit.",
         source.place(0), std::string(mend)});
}

Result<> drill(DryRun& run, const Source& source, const RunResults& results,
               const Console& console) {
    JobReport& report = run.report;
    if (!results.setup || !report.went_well() || !report.unmocked.empty() || report.interrupted) {
        console.prose("No drills: an ordinary life must go well first.", Tone::notice);
        return {};
    }
    console.line("Drills", Tone::heading);
    const auto drilled = run_drills(run.setup, source, report,
                                    std::bind_front(&Timeline::show_drill, &run.timeline));
    if (!source.facts().defines(switch_function::inventory))
        console.prose("Without sluarun_inventory(), a drill cannot see what it leaked or left.");
    return drilled;
}

/// On standard error, which is still there when the output is JSON or a closed pipe.
void say_what_is_left(const JobReport& report, const RunResults& results) {
    const Jobinfo& jobinfo = results.setup->jobinfo;
    complain(formatted("job {} (sluid {}) was not torn down; its jobinfo is {}",
                       report.job.job_id(), to_string(report.job.sluid()),
                       jobinfo ? shortened(to_json(*jobinfo), 2000) : "nil"));
}

Result<CommandResult> run_switch(const Arguments& arguments, const Console& console) {
    RunResults results;
    const auto report = dry_run_switch(arguments, console, dry_run_job(arguments),
                                       [&](JobDriver& driver, const JobRecord&) {
                                           driver.run(arguments.steps, arguments.batch_step);
                                           results = driver.results();
                                       });
    if (!report)
        return report.error();
    if (report->interrupted && results.teardown_owed)
        say_what_is_left(*report, results);
    CommandResult result{success_if(report->went_well() && report->is_blameless(arguments.strict))};
    if (arguments.json)
        result.json = report_json(*report, {{"job", job_verdict(report->job_failed)},
                                            {"nodes", nodes_verdict(report->drained)}});
    return result;
}

} // namespace

extern const DryRunKind switch_dry_run{
    ScriptKind::switch_script, [](const Arguments&) { return true; },   run_switch, call_switch,
    switch_text_warnings,      "It is a switch.lua: name it as SCRIPT."};

Result<JobReport> dry_run_switch(const Arguments& arguments, const Console& console,
                                 Result<InputJob> job,
                                 const std::function<void(JobDriver&, const JobRecord&)>& act) {
    RunResults results;
    DryRunPlan plan{.kind = ScriptKind::switch_script,
                    .harness = {{"step_fields", List(step_fields.begin(), step_fields.end())}},
                    .read_text = add_text_warnings,
                    .call_warnings = switch_call_warnings};
    plan.job = [&](const Settings& settings) {
        if (job && arguments.job_file.empty() && arguments.replay_file.empty())
            fit_made_up_job(job->record, arguments, settings);
        return job;
    };
    plan.make_calls = [&](DryRun& run) {
        JobDriver driver(*run.client, run.report, run.recorder);
        act(driver, run.report.job);
        results = driver.results();
    };
    plan.conclude = [&](DryRun& run, const Source& source) {
        if (run.report.unmocked.empty()) // Otherwise the mock decided the ending, not the script.
            show_conclusion(console, run.report, results);
        return arguments.drill ? drill(run, source, results, console) : Result<>();
    };
    return dry_run(arguments, console, plan);
}

} // namespace sluarun::cli
