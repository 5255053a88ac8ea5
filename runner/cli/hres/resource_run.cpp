#include "runner/cli/hres/resource_run.hpp"

#include "protocol/base64.hpp"
#include "protocol/text.hpp"
#include "runner/cli/dry_run/stage.hpp"
#include "runner/cli/hres/resource_life.hpp"
#include "runner/cli/input/job_input.hpp"
#include "runner/cli/story/story_json.hpp"
#include "runner/cli/terminal/interruption.hpp"
#include "runner/cli/warnings/call_warnings.hpp"

namespace sluarun::cli {
namespace {

Result<> check_usage(const Arguments& arguments) {
    if (arguments.resources.empty() || arguments.requests.empty())
        return Error{"--resources FILE and --request NAME:COUNT go together"};
    if (arguments.drill)
        return Error{"--drill is for a switch.lua, not for --resources"};
    return {};
}

/// Refuses a script that cannot be read, and a SCRIPT that is not among them.
Result<Stage> set_stage(Arguments arguments, const ResourcesFile& file) {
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
    return Stage::set(arguments);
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

void conclude(const Console& console, const Story& story, const ResourceLife& life) {
    console.prose(life.fate(), story.job_failed ? Tone::bad : Tone::good);
    if (interruption() == Interruption::give_up)
        complain(formatted("job {} (sluid {}) may not have been cleaned up", story.job.job_id(),
                           to_string(story.job.sluid())));
    else if (story.drained)
        console.prose("Slurm would drain the node.", Tone::bad);
    else if (story.cleanup_failed)
        console.prose("An epilog failed, which Slurm would only log.", Tone::bad);
}

} // namespace

Result<Report> run_resources(const Arguments& arguments, const Console& console) {
    const auto usage = check_usage(arguments);
    const auto file = usage ? read_resources(arguments.resources) : usage.error();
    const auto requests = file ? parse_requests(arguments.requests, *file) : file.error();
    const auto stage = requests ? set_stage(arguments, *file) : requests.error();
    auto job = stage ? job_for(arguments, *requests, *file) : stage.error();
    auto client = job ? stage->open(job->record.text("cluster")) : job.error();
    if (!client)
        return client.error();
    job->record.set("sluid", to_string((*client)->make_sluid()));

    catch_interruptions();
    const Settings& settings = stage->settings();
    Story story{.job = std::move(job->record), .warnings = std::move(job->warnings)};
    Timeline timeline(console, settings.script);
    console.prose(formatted("Dry run of {}{}; its scripts' commands {}.",
                            std::filesystem::path(arguments.resources).filename().string(),
                            arguments.job_file.empty() ? " with a made-up job" : "",
                            stage->is_mocked() ? "are mocked" : "really run"));
    timeline.introduce(story.job);
    timeline.show_new_warnings(story.warnings);
    Transcript transcript(console, story, settings.log_level, arguments.json);
    ResourceLife life(**client, *file, story, transcript);
    life.live(*requests, arguments.steps, is_movable(arguments));
    client->reset(); // No callback may outlast what it refers to.

    add_findings(story, settings, Source({}, {}));
    conclude(console, story, life);
    timeline.show_findings(story, arguments.strict);
    Report report{success_if(story.went_well() && story.is_blameless(arguments.strict)),
                  story_json(story, {{"job", job_verdict(story.job_failed)},
                                     {"nodes", nodes_verdict(story.drained)},
                                     {"message", life.fate()},
                                     {"preps", encode_base64(life.packed_preps())}})};
    transcript.add_details(report.json);
    return report;
}

} // namespace sluarun::cli
