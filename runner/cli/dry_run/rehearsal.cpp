#include "runner/cli/dry_run/rehearsal.hpp"

#include "protocol/text.hpp"
#include "runner/cli/drill/drills.hpp"
#include "runner/cli/life/verdict.hpp"
#include "runner/cli/story/timeline.hpp"
#include "runner/cli/warnings/call_warnings.hpp"
#include "runner/cli/warnings/text_warnings.hpp"

namespace sluarun::cli {
namespace {

/// Nobody sees the child in which the supervisor loads the script and asks its questions, so this
/// does that again.
ScriptFacts inspect_again(Client& client, Story& story) {
    CallStory asking;
    auto inspection = client.inspect({}, ScriptKind::switch_script, [&](const Progress& progress) {
        if (const auto* record = std::get_if<OutputRecord>(&progress))
            asking.add(*record);
    });
    add_new(story.warnings, asking.seen.warnings);
    add_new(story.unmocked, asking.seen.unmocked);
    return inspection ? std::move(inspection->facts) : ScriptFacts();
}

/// The supervisor keeps no facts of a script that defines none of the functions.
ScriptFacts facts_of(Client& client, Story& story) {
    ScriptFacts facts = client.script_facts().value_or(ScriptFacts());
    const bool loads =
        !story.calls.empty() && story.calls.front().outcome.ending == Ending::undefined;
    return facts.functions.empty() && loads ? inspect_again(client, story) : std::move(facts);
}

void add_text_warnings(Story& story, const Source& source) {
    add_new(story.warnings, text_warnings(source));
    const auto is_defined = [&](const auto& known) { return source.facts().defines(known.name); };
    if (story.calls.front().outcome.ending == Ending::undefined &&
        std::ranges::none_of(switch_function::all, is_defined))
        story.warnings.push_back(
            {"no-functions",
             "The script defines none of the functions of a switch.lua, so nothing was tried, and "
             "a "
             "supervisor would ignore it as an edit.",
             source.place(0),
             kind_of_script(source.facts()) == ScriptKind::hres_script
                 ? "It is an HRES script: run it with --resources and --request."
                 : "Define slurm_switch_job_start; switch.lua(5) has the rest."});
}

bool has_loaded_for_setup(const Story& story, const ScriptFacts& facts) {
    return !story.calls.empty() && story.calls.front().function == switch_function::job_start &&
           (!facts.functions.empty() || story.calls.front().outcome.ending == Ending::undefined);
}

Result<> drill(const Stage& stage, const Source& source, Story& story, const Console& console,
               const Timeline& timeline) {
    if (!story.setup || !story.went_well() || !story.unmocked.empty() || story.interrupted) {
        console.prose("No drills: an ordinary life must go well first.", Tone::notice);
        return {};
    }
    console.line("Drills", Tone::heading);
    const auto drilled =
        run_drills(stage, source, story, std::bind_front(&Timeline::show_drill, &timeline));
    if (!source.facts().defines(switch_function::inventory))
        console.prose("Without sluarun_inventory(), a drill cannot see what it leaked or left.");
    return drilled;
}

} // namespace

Result<Story> rehearse(const Arguments& arguments, Result<InputJob> job, const Console& console,
                       const std::function<void(Life&)>& act) {
    const auto stage = Stage::set(arguments);
    if (!stage)
        return stage.error();
    const auto opened = job ? stage->open(job->record.text("cluster")) : job.error();
    if (!opened)
        return opened.error();
    Client& client = **opened;
    const Settings& settings = stage->settings();
    job->record.set("sluid", to_string(client.make_sluid()));

    catch_interruptions();
    Timeline timeline(console, settings.script);
    const bool is_made_up = arguments.job_file.empty() && arguments.replay_file.empty();
    if (is_made_up)
        fit_made_up_job(job->record, arguments, settings);
    console.prose(
        formatted("Dry run of {}{}; {}.", settings.script.filename().string(),
                  is_made_up ? " with a made-up job" : "",
                  stage->is_mocked() ? "its commands are mocked" : "its commands really run"));
    timeline.introduce(job->record);
    timeline.show_new_warnings(job->warnings);
    Life life(client, *std::move(job),
              {.log_level = settings.log_level,
               .keeps_output = arguments.json,
               .watcher = timeline.watcher()});
    act(life);

    Story story = life.story();
    const Source source(settings.script, facts_of(client, story));
    if (has_loaded_for_setup(story, source.facts()))
        add_text_warnings(story, source);
    add_findings(story, settings, source);
    if ((stage->is_mocked() || may_answer_zero(source)) && !story.interrupted)
        inspect_again(client, story);
    if (story.unmocked.empty()) // Otherwise the mock decided the ending, not the script.
        timeline.conclude(story);
    if (arguments.drill)
        if (const auto drilled = drill(*stage, source, story, console, timeline); !drilled)
            return drilled.error();
    timeline.show_findings(story, arguments.strict);
    return story;
}

} // namespace sluarun::cli
