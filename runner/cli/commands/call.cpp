// sluarun check, run and call.
#include "protocol/hres_script.hpp"
#include "protocol/json.hpp"
#include "protocol/text.hpp"
#include "runner/cli/commands/commands.hpp"
#include "runner/cli/hres/resource_run.hpp"
#include "runner/cli/dry_run/rehearsal.hpp"
#include "runner/cli/input/replay.hpp"
#include "runner/cli/story/story_json.hpp"
#include "runner/cli/story/timeline.hpp"
#include "runner/cli/life/verdict.hpp"
#include "runner/cli/warnings/call_warnings.hpp"

namespace sluarun::cli {
namespace {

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

Result<Story> call_function(const Arguments& arguments, const Console& console) {
    if (arguments.subject.empty())
        return Error{"FUNCTION is required, or --replay FILE (see 'sluarun call --help')"};
    if (const auto callable = check_callable(arguments.subject); !callable)
        return callable.error();
    const auto jobinfo = given_jobinfo(arguments);
    if (!jobinfo)
        return jobinfo.error();
    return rehearse(arguments, dry_run_job(arguments), console,
                    [&](Life& life) { life.call(arguments.subject, *jobinfo); });
}

Result<Story> call_again(const Arguments& arguments, const Console& console) {
    const auto saved = read_replay(arguments);
    if (const auto callable = saved ? check_callable(saved->invocation.function) : saved.error();
        !callable)
        return callable.error();
    return rehearse(arguments, job_of(*saved, arguments), console, [&](Life& life) {
        console.prose("On the cluster: " + saved->cause);
        life.call(replayed(*saved, life.story().job));
    });
}

/// On standard error, which is still there when the output is JSON or a closed pipe.
void say_what_is_left(const Story& story) {
    const Jobinfo& jobinfo = story.setup->jobinfo;
    complain(formatted("job {} (sluid {}) was not torn down; its jobinfo is {}", story.job.job_id(),
                       to_string(story.job.sluid()),
                       jobinfo ? shortened(to_json(*jobinfo), 2000) : "nil"));
}

void list_functions(const Console& console, const ScriptFacts& facts) {
    for (const std::string_view name : callable_functions(kind_of_script(facts))) {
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
    const ScriptKind kind = kind_of_script(facts);
    List functions;
    for (const std::string_view name : callable_functions(kind))
        if (facts.defines(name))
            functions.emplace_back(name);
    return {{"script", script.string()},
            {"kind", kind == ScriptKind::hres_script ? "hres" : "switch"},
            {"ok", problem.empty()},
            {"message", text_or_null(problem)},
            {"functions", functions},
            {"block_job_complete", facts.affirms(switch_function::block_job_complete)},
            {"setup_special_steps", facts.affirms(switch_function::setup_special_steps)}};
}

} // namespace

Result<Report> command::check(const Arguments& arguments, const Console& console) {
    const auto stage = Stage::set(arguments);
    const auto client = stage ? stage->open("") : stage.error();
    if (!client)
        return client.error();

    const Settings& settings = stage->settings();
    Timeline timeline(console, settings.script);
    Story story{.calls = {{.function = "The top level"}}};
    CallStory& loading = story.calls.front();
    const auto watch = [&](const Progress& progress) {
        if (const auto* record = std::get_if<OutputRecord>(&progress)) {
            loading.add(*record);
            timeline.show_output(*record);
        }
    };
    auto inspection =
        (*client)->inspect({}, ScriptKind::switch_script, up_to_level(settings.log_level, watch));
    if (!inspection)
        return inspection.error();
    if (kind_of_script(inspection->facts) == ScriptKind::hres_script)
        inspection->problem = hres::missing_functions(inspection->facts);

    const Outcome& outcome = loading.outcome = inspection->outcome;
    const bool loaded = outcome.ending == Ending::returned;
    const std::string& problem =
        loaded || outcome.message.empty() ? inspection->problem : outcome.message;
    console.prose(formatted("{} {}", settings.script.filename().string(),
                            loaded ? "loads." : "does not load."),
                  Tone::heading);
    if (loaded)
        list_functions(console, inspection->facts);
    if (!problem.empty())
        timeline.show_cause("failed", problem, Tone::bad);
    add_findings(story, settings, inspection->facts);
    timeline.show_findings(story, arguments.strict);

    Report report{success_if(loaded && problem.empty() && story.is_blameless(arguments.strict)),
                  inspection_json(settings.script, *inspection, problem)};
    add_findings_json(report.json, story);
    add_output(report.json, loading.output);
    add_trace(report.json, loading.seen);
    return report;
}

Result<Report> command::run(const Arguments& arguments, const Console& console) {
    if (!arguments.resources.empty() || !arguments.requests.empty())
        return run_resources(arguments, console);
    const auto story = rehearse(arguments, dry_run_job(arguments), console,
                                [&](Life& life) { life.live(arguments.steps); });
    if (!story)
        return story.error();
    if (story->interrupted && story->teardown_owed)
        say_what_is_left(*story);
    return Report{success_if(story->went_well() && story->is_blameless(arguments.strict)),
                  story_json(*story, {{"job", job_verdict(story->job_failed)},
                                      {"nodes", nodes_verdict(story->drained)}})};
}

Result<Report> command::call(const Arguments& arguments, const Console& console) {
    const auto story =
        (arguments.replay_file.empty() ? call_function : call_again)(arguments, console);
    if (!story)
        return story.error();

    const std::string& function = story->calls.back().function;
    const Outcome& outcome = story->calls.back().outcome;
    const bool ran = outcome.ending != Ending::undefined && outcome.ending != Ending::load_failed;
    if (function == switch_function::job_start && ran && arguments.mock_file.empty())
        console.prose("No teardown was run: whatever this call set up is still there.",
                      Tone::notice);
    return Report{success_if(passed(function, outcome) && story->is_blameless(arguments.strict)),
                  story_json(*story, {})};
}

} // namespace sluarun::cli
