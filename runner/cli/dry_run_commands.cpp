// sluarun check, run and call.
#include "protocol/json.hpp"
#include "protocol/text.hpp"
#include "runner/cli/commands.hpp"
#include "runner/cli/dry_run.hpp"
#include "runner/cli/life.hpp"
#include "runner/cli/story_json.hpp"
#include "runner/cli/timeline.hpp"
#include "runner/cli/verdict.hpp"

namespace sluarun::cli {
namespace {

std::vector<std::string_view> callable_functions() {
    std::vector<std::string_view> names;
    std::ranges::transform(switch_function::all, std::back_inserter(names), &ScriptFunction::name);
    names.push_back(switch_function::inventory);
    return names;
}

Result<> check_callable(std::string_view function) {
    std::string known;
    for (const std::string_view name : callable_functions()) {
        if (name == function)
            return {};
        known += formatted("{}{}", known.empty() ? "" : ", ", name);
    }
    return Error{formatted("cannot call {}; the functions are {}", in_quotes(function), known)};
}

/// Packed and unpacked again, as every jobinfo that a script gets has been.
Result<Jobinfo> given_jobinfo(const Arguments& arguments) {
    const auto refusal = [](const Error& error) { return Error{"--jobinfo: " + error.message}; };
    const auto value = parse_json(arguments.jobinfo.value_or("null"));
    if (!value)
        return refusal(value.error());
    const auto frame = pack_jobinfo_frame(value->is_null() ? Jobinfo() : Jobinfo(*value));
    return frame ? unpack_jobinfo_frame(*frame) : refusal(frame.error());
}

/// Starts a supervisor, lets `act` take the job through its calls, and shows them on the way.
Result<Story> rehearse(const Arguments& arguments, const Console& console,
                       const std::function<void(Life&)>& act) {
    const auto settings = dry_run_settings(arguments);
    if (!settings)
        return settings.error();
    auto job = dry_run_job(arguments);
    if (!job)
        return job.error();
    const auto client = open_dry_run(*settings, job->record.text("cluster"));
    if (!client)
        return client.error();
    job->record.set("sluid", to_string((*client)->make_sluid()));

    catch_interruptions();
    Timeline timeline(console, settings->script);
    console.prose(formatted("Dry run of {}{}; its commands really run.",
                            settings->script.filename().string(),
                            arguments.job_file.empty() ? " with a made-up job" : ""));
    timeline.introduce(job->record);
    timeline.show_new_warnings(job->warnings);
    Life life(**client, *std::move(job), {settings->log_level, arguments.json, timeline.watcher()});
    act(life);
    timeline.show_new_warnings(life.story().warnings);
    timeline.conclude(life.story());
    return life.story();
}

/// On standard error, which is still there when the output is JSON or a closed pipe.
void say_what_is_left(const Story& story) {
    const Jobinfo& jobinfo = story.setup->jobinfo;
    complain(formatted("job {} (sluid {}) was not torn down; its jobinfo is {}", story.job.job_id(),
                       to_string(story.job.sluid()),
                       jobinfo ? shortened(to_json(*jobinfo), 2000) : "nil"));
}

void list_functions(const Console& console, const ScriptFacts& facts) {
    for (const std::string_view name : callable_functions()) {
        const auto found = std::ranges::find(facts.functions, name, &ScriptFacts::Global::name);
        std::string text = formatted("  {:<35}", name);
        if (found == facts.functions.end())
            text += "not defined";
        else
            text += found->line > 0 ? formatted("line {}", found->line) : "defined";
        if (is_question(name))
            text += formatted(", answer {}", facts.affirms(name));
        console.line(text, found == facts.functions.end() ? Tone::faint : Tone::plain);
    }
}

Dictionary inspection_json(const std::filesystem::path& script, const Inspection& inspection,
                           const std::string& problem) {
    const ScriptFacts& facts = inspection.facts;
    List functions;
    for (const std::string_view name : callable_functions())
        if (facts.defines(name))
            functions.emplace_back(name);
    return {{"script", script.string()},
            {"ok", problem.empty()},
            {"message", text_or_null(problem)},
            {"functions", functions},
            {"block_job_complete", facts.affirms(switch_function::block_job_complete)},
            {"setup_special_steps", facts.affirms(switch_function::setup_special_steps)},
            {"warnings", List()}};
}

} // namespace

Result<Report> command::check(const Arguments& arguments, const Console& console) {
    const auto settings = dry_run_settings(arguments);
    if (!settings)
        return settings.error();
    const auto client = open_dry_run(*settings, "");
    if (!client)
        return client.error();

    const Timeline timeline(console, settings->script);
    Excerpt output;
    const auto watch = [&](const Progress& progress) {
        if (const auto* record = std::get_if<OutputRecord>(&progress)) {
            output.add(*record);
            timeline.show_output(*record);
        }
    };
    const auto inspection =
        (*client)->inspect({}, ScriptKind::switch_script, up_to_level(settings->log_level, watch));
    if (!inspection)
        return inspection.error();

    const Outcome& outcome = inspection->outcome;
    const bool loaded = outcome.ending == Ending::returned;
    const std::string& problem =
        loaded || outcome.message.empty() ? inspection->problem : outcome.message;
    console.prose(formatted("{} {}", settings->script.filename().string(),
                            loaded ? "loads." : "does not load."),
                  Tone::heading);
    if (loaded)
        list_functions(console, inspection->facts);
    if (!problem.empty())
        timeline.show_cause("failed", problem, Tone::bad);

    Report report{success_if(loaded && problem.empty()),
                  inspection_json(settings->script, *inspection, problem)};
    add_output(report.json, output);
    return report;
}

Result<Report> command::run(const Arguments& arguments, const Console& console) {
    const auto story =
        rehearse(arguments, console, [&](Life& life) { life.live(arguments.steps); });
    if (!story)
        return story.error();
    if (story->interrupted && story->teardown_owed)
        say_what_is_left(*story);
    return Report{success_if(story->went_well()),
                  story_json(*story, {{"job", job_verdict(story->job_failed)},
                                      {"nodes", nodes_verdict(story->drained)}})};
}

Result<Report> command::call(const Arguments& arguments, const Console& console) {
    const std::string& function = arguments.subject;
    if (const auto callable = check_callable(function); !callable)
        return callable.error();
    const auto jobinfo = given_jobinfo(arguments);
    if (!jobinfo)
        return jobinfo.error();
    const auto story =
        rehearse(arguments, console, [&](Life& life) { life.call(function, *jobinfo); });
    if (!story)
        return story.error();

    const Outcome& outcome = story->calls.back().outcome;
    const bool ran = outcome.ending != Ending::undefined && outcome.ending != Ending::load_failed;
    if (function == switch_function::job_start && ran)
        console.prose("No teardown was run: whatever this call set up is still there.",
                      Tone::notice);
    return Report{success_if(passed(function, outcome)), story_json(*story, {})};
}

} // namespace sluarun::cli
