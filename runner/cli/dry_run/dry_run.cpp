#include "runner/cli/dry_run/dry_run.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/random.hpp"
#include "runner/cli/lint/text_warnings.hpp"
#include "runner/cli/output/interruption.hpp"

namespace sluarun::cli {
namespace {

/// Nobody sees the child in which the supervisor loads the script and asks its questions, so this
/// does that again.
ScriptFacts inspect_again(Client& client, JobReport& report) {
    CallReport asking;
    auto inspection = client.inspect({report.kind}, [&](const Progress& progress) {
        if (const auto* record = std::get_if<OutputRecord>(&progress))
            asking.add(*record);
    });
    add_new(report.warnings, asking.seen.warnings);
    add_new(report.unmocked, asking.seen.unmocked);
    return inspection ? std::move(inspection->facts) : ScriptFacts();
}

/// The supervisor keeps no facts of a script that defines none of the functions.
ScriptFacts facts_of(Client& client, JobReport& report) {
    ScriptFacts facts = client.script_facts().value_or(ScriptFacts());
    const bool loads =
        !report.calls.empty() && report.calls.front().outcome.ending == Ending::undefined;
    return facts.functions.empty() && loads ? inspect_again(client, report) : std::move(facts);
}

std::string heading(const Arguments& arguments, const DryRunPlan& plan, const DryRunSetup& setup) {
    const bool has_one_script = plan.scripts_file.empty();
    const std::filesystem::path file =
        has_one_script ? setup.settings().script.native() : plan.scripts_file;
    const bool is_made_up = arguments.job_file.empty() && arguments.replay_file.empty();
    return formatted("Dry run of {}{}; its {}commands {}.", file.filename().string(),
                     is_made_up ? " with a made-up job" : "", has_one_script ? "" : "scripts' ",
                     setup.is_mocked() ? "are mocked" : "really run");
}

} // namespace

Result<JobReport> dry_run(const Arguments& arguments, const Console& console,
                          const DryRunPlan& plan) {
    const auto setup = DryRunSetup::make(arguments, plan.kind, plan.harness);
    auto job = setup ? plan.job(setup->settings()) : setup.error();
    // That of a job file is a real run's, whose things a script would take for this one's.
    if (job && !is_assigned(arguments, "sluid"))
        job->record.set(
            "sluid",
            to_string(SluidSeries(random_number()).next(std::chrono::system_clock::now())));
    auto client = job ? setup->open(job->record) : job.error();
    if (!client)
        return client.error();

    catch_interruptions();

    const Settings& settings = setup->settings();
    JobReport report{plan.kind, std::move(job->record), std::move(job->warnings)};
    DryRun run{*setup,
               report,
               {console, plan.kind, settings.script},
               {report, console, settings, arguments.json},
               std::move(*client)};
    console.prose(heading(arguments, plan, *setup));
    run.timeline.introduce(report.job);
    run.timeline.show_new_warnings(report.warnings);
    plan.make_calls(run);

    const bool has_one_script = plan.scripts_file.empty();
    const Source source(has_one_script ? settings.script : "",
                        has_one_script ? facts_of(*run.client, report) : ScriptFacts());
    if (plan.read_text)
        plan.read_text(report, source);
    add_findings(report, settings, source, plan.call_warnings);
    if (has_one_script && (setup->is_mocked() || may_answer_zero(source)) && !report.interrupted)
        inspect_again(*run.client, report);
    if (const auto concluded = plan.conclude(run, source); !concluded)
        return concluded.error();
    run.timeline.show_findings(report, arguments.strict);
    run.client.reset();
    return report;
}

} // namespace sluarun::cli
