// sluarun run --resources.
#include "protocol/base/base64.hpp"
#include "protocol/base/text.hpp"
#include "runner/cli/dry_run/kind.hpp"
#include "runner/cli/hres/resource_driver.hpp"
#include "runner/cli/lint/text_warnings.hpp"
#include "runner/cli/output/interruption.hpp"
#include "runner/cli/report/report_json.hpp"

namespace sluarun::cli {
namespace {

Result<> check_usage(const Arguments& arguments) {
    if (arguments.resources.empty() || arguments.requests.empty())
        return Error{"--resources FILE and --request NAME:COUNT go together"};
    if (arguments.drill || arguments.batch_step)
        return Error{formatted("{} is for a switch.lua, not for --resources",
                               arguments.drill ? "--drill" : "--batch-step")};
    return {};
}

/// Refuses a script that cannot be read, and a SCRIPT that is not among them.
Result<Arguments> with_a_script(Arguments arguments, const ResourcesFile& file) {
    const std::string named = std::exchange(arguments.script, {});
    bool is_among_them = named.empty();
    for (const ResourceDefinition& definition : file.definitions) {
        if (!definition.has_plugin)
            continue;
        arguments.script = *hres::script_of(definition.resource.name, definition.resource.config);
        if (const auto usable = dry_run_settings(arguments); !usable)
            return usable.error();
        std::error_code ignored;
        is_among_them |= std::filesystem::equivalent(named, arguments.script, ignored);
    }
    if (arguments.script.empty())
        return about_input(arguments.resources, {"no resource has a plugin"});
    if (!is_among_them)
        return about_input(arguments.resources,
                           {formatted("no resource has the script {}", in_quotes(named))});
    return arguments;
}

/// Whether the job's nodes are ours to choose.
bool is_movable(const Arguments& arguments) {
    return arguments.job_file.empty() &&
           std::ranges::none_of(arguments.assignments, [](const std::string& assignment) {
               return trimmed(std::string_view(assignment).substr(0, assignment.find('='))) ==
                      "nodes";
           });
}

Result<InputJob> job_for(Arguments arguments, const std::vector<ResourceRequest>& requests,
                         const ResourcesFile& file) {
    if (const auto node = is_movable(arguments) ? suitable_node(requests, file) : std::nullopt)
        arguments.assignments.push_back("nodes=" + *node);
    auto job = dry_run_job(arguments);
    if (job) {
        job->record.set("network", {}); // HRES scripts never see it.
        add_new(job->warnings, file.warnings);
    }
    return job;
}

void conclude(const Console& console, const JobReport& report, const std::string& fate) {
    console.prose(fate, report.job_failed ? Tone::bad : Tone::good);
    if (interruption() == Interruption::give_up)
        complain(formatted("job {} (sluid {}) may not have been cleaned up", report.job.job_id(),
                           to_string(report.job.sluid())));
    else if (report.drained)
        console.prose("Slurm would drain the node.", Tone::bad);
    else if (report.cleanup_failed)
        console.prose("An epilog failed, which Slurm would only log.", Tone::bad);
}

Result<CommandResult> run_resources(const Arguments& given, const Console& console) {
    const auto usage = check_usage(given);
    const auto file = usage ? read_resources(given.resources) : usage.error();
    const auto requests = file ? parse_requests(given.requests, *file) : file.error();
    const auto arguments = requests ? with_a_script(given, *file) : requests.error();
    if (!arguments)
        return arguments.error();

    std::string fate;
    std::string preps;
    DryRunPlan plan{.kind = ScriptKind::hres_script, .scripts_file = given.resources};
    plan.job = [&](const Settings&) { return job_for(given, *requests, *file); };
    plan.make_calls = [&](DryRun& run) {
        ResourceDriver driver(run, console, *file);
        driver.run(*requests, given.steps, is_movable(given));
        run.client.reset(); // No callback may outlast what it refers to.
        fate = driver.fate();
        preps = driver.packed_preps();
    };
    plan.conclude = [&](DryRun& run, const Source&) {
        conclude(console, run.report, fate);
        return Result<>();
    };
    const auto report = dry_run(*arguments, console, plan);
    if (!report)
        return report.error();
    return CommandResult{success_if(report->went_well() && report->is_blameless(given.strict)),
                         report_json(*report, {{"job", job_verdict(report->job_failed)},
                                               {"nodes", nodes_verdict(report->drained)},
                                               {"message", fate},
                                               {"preps", encode_base64(preps)}})};
}

} // namespace

extern constexpr DryRunKind hres_dry_run{
    ScriptKind::hres_script,
    [](const Arguments& given) { return !given.resources.empty() || !given.requests.empty(); },
    run_resources,
    nullptr,
    [](const Source& source) { return misnamed_functions(source, hres::contract); },
    "It is an HRES script: run it with --resources and --request."};

} // namespace sluarun::cli
