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
    if (arguments.resources.empty() || (arguments.requests.empty() && arguments.job_file.empty() &&
                                        !is_assigned(arguments, "licenses")))
        return Error{"--resources FILE and --request NAME:COUNT go together"};
    if (arguments.drill || arguments.batch_step)
        return Error{formatted("{} is for a switch.lua, not for --resources",
                               arguments.drill ? "--drill" : "--batch-step")};
    return {};
}

/// A site's file names its scripts where they are installed. SCRIPT stands in for the one of its
/// name, or else for the only one.
Result<ResourcesFile> with_stand_in(ResourcesFile file, const Arguments& arguments) {
    namespace fs = std::filesystem;
    std::vector<std::string*> paths;
    for (ResourceDefinition& definition : file.definitions)
        for (auto& [name, value] : definition.resource.config)
            if (definition.has_plugin && name == "path" && value)
                paths.push_back(&*value);
    std::error_code ignored;
    const fs::path named = arguments.script;
    const auto is_named = [&](const std::string* path) {
        return fs::equivalent(named, *path, ignored);
    };
    if (named.empty() || paths.empty() || std::ranges::any_of(paths, is_named))
        return file;
    const auto differ = [](const std::string* one, const std::string* other) {
        return *one != *other;
    };
    if (std::ranges::adjacent_find(paths, differ) != paths.end())
        std::erase_if(paths, [&](const std::string* path) {
            return fs::path(*path).filename() != named.filename();
        });
    if (paths.empty())
        return about_input(arguments.resources,
                           {formatted("it has several scripts, and none is named {}",
                                      in_quotes(named.filename().native()))});
    for (std::string* path : paths)
        *path = fs::absolute(named, ignored);
    return file;
}

/// Refuses a script that cannot be read.
Result<Arguments> with_a_script(Arguments arguments, const ResourcesFile& file) {
    arguments.script.clear();
    for (const ResourceDefinition& definition : file.definitions) {
        if (!definition.has_plugin)
            continue;
        arguments.script = *hres::script_of(definition.resource.name, definition.resource.config);
        if (const auto usable = dry_run_settings(arguments); !usable)
            return usable.error();
    }
    if (arguments.script.empty())
        return about_input(arguments.resources, {"no resource has a plugin"});
    return arguments;
}

Result<std::vector<ResourceRequest>>
requests_of(const Arguments& arguments, const Result<InputJob>& job, const ResourcesFile& file) {
    if (!arguments.requests.empty())
        return parse_requests(arguments.requests, file);
    return job ? parse_licenses(job->record.text("licenses"), file) : job.error();
}

/// Whether the job's nodes are ours to choose.
bool is_movable(const Arguments& arguments) {
    return arguments.job_file.empty() && !is_assigned(arguments, "nodes");
}

/// A job file may be standard input, so `as_given` is all that is read of it.
Result<InputJob> job_for(Arguments arguments, Result<InputJob> as_given,
                         const std::vector<ResourceRequest>& requests, const ResourcesFile& file) {
    auto job = std::move(as_given);
    if (const auto node = is_movable(arguments) ? suitable_node(requests, file) : std::nullopt) {
        arguments.assignments.push_back("nodes=" + *node);
        job = dry_run_job(arguments);
    }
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
    auto read = usage ? read_resources(given.resources) : usage.error();
    const auto file = read ? with_stand_in(*std::move(read), given) : read.error();
    const auto job = file ? dry_run_job(given) : file.error();
    const auto requests = file ? requests_of(given, job, *file) : file.error();
    const auto arguments = requests ? with_a_script(given, *file) : requests.error();
    if (!arguments)
        return arguments.error();

    std::string fate;
    std::string preps;
    DryRunPlan plan{.kind = ScriptKind::hres_script, .scripts_file = given.resources};
    plan.job = [&](const Settings&) { return job_for(given, job, *requests, *file); };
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
