#include "runner/cli/dry_run/rehearsal.hpp"

#include "protocol/text.hpp"
#include "runner/cli/drill/drills.hpp"
#include "runner/cli/story/timeline.hpp"
#include "runner/cli/warnings/call_warnings.hpp"

namespace sluarun::cli {
namespace {

/// Nobody sees the child in which the supervisor asks the script's questions, so this asks again.
std::vector<Sighting> unmocked_in_questions(Client& client) {
    CallStory asking;
    std::ignore = client.inspect({}, ScriptKind::switch_script, [&](const Progress& progress) {
        if (const auto* record = std::get_if<OutputRecord>(&progress))
            asking.add(*record);
    });
    return asking.seen.unmocked;
}

Result<> drill(const Stage& stage, const ScriptFacts& facts, Story& story, const Console& console,
               const Timeline& timeline) {
    if (!story.setup || !story.went_well() || !story.unmocked.empty() || story.interrupted) {
        console.prose("No drills: an ordinary life must go well first.", Tone::notice);
        return {};
    }
    console.line("Drills", Tone::heading);
    const auto drilled =
        run_drills(stage, facts, story, std::bind_front(&Timeline::show_drill, &timeline));
    if (!facts.defines(switch_function::inventory))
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
    const ScriptFacts facts = client.script_facts().value_or(ScriptFacts());
    add_findings(story, settings, facts);
    if (stage->is_mocked() && !story.interrupted)
        add_new(story.unmocked, unmocked_in_questions(client));
    if (story.unmocked.empty()) // Otherwise the mock decided the ending, not the script.
        timeline.conclude(story);
    if (arguments.drill)
        if (const auto drilled = drill(*stage, facts, story, console, timeline); !drilled)
            return drilled.error();
    timeline.show_findings(story, arguments.strict);
    return story;
}

} // namespace sluarun::cli
