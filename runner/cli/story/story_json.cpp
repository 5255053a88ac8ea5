#include "runner/cli/story/story_json.hpp"

#include "protocol/switch_script.hpp"
#include "runner/cli/life/verdict.hpp"

namespace sluarun::cli {
namespace {

Value record_json(const OutputRecord& record) {
    Dictionary object{{"stream", to_string(record.stream)}};
    if (record.stream == Stream::log)
        object.emplace_back("level", to_string(record.level));
    object.emplace_back("body", record.body);
    if (record.partial)
        object.emplace_back("partial", true);
    return object;
}

Value environment_json(const Outcome& outcome) {
    Dictionary variables;
    for (const auto& [name, value] : step_environment(outcome))
        variables.emplace_back(name, value ? Value(*value) : Value());
    return variables;
}

Value sightings_json(const std::vector<Sighting>& sightings) {
    List list;
    for (const auto& [text, place] : sightings)
        list.emplace_back(Dictionary{{"text", text}, {"place", text_or_null(place)}});
    return list;
}

Value drill_json(const DrillResult& drill) {
    return Dictionary{{"name", drill.name},
                      {"verdict", to_string(drill.verdict)},
                      {"message", text_or_null(drill.message)},
                      {"leaked", List(drill.leaked.begin(), drill.leaked.end())},
                      {"left", List(drill.left.begin(), drill.left.end())}};
}

Value call_json(const CallStory& call) {
    const Outcome& outcome = call.outcome;
    const bool is_setup = call.function == switch_function::job_start;
    Dictionary object{
        {"function", call.function},
        {"attempt", call.attempt},
        {"ending", to_string(outcome.ending)},
        {"code", outcome.code ? Value(*outcome.code) : Value()},
        {"seconds", to_seconds(outcome.elapsed)},
        {"response", text_or_null(outcome.response)},
        {"jobinfo", is_setup ? judge_setup(outcome).jobinfo.value_or(Value()) : Value()},
        {"message", text_or_null(outcome.message)},
    };
    if (call.step != 0)
        object.emplace_back("step", call.step);
    if (call.function == switch_function::step_init)
        object.emplace_back("env", environment_json(outcome));
    if (is_question(call.function))
        object.emplace_back("answer", is_yes(outcome));
    if (call.function == switch_function::inventory)
        object.emplace_back("inventory", outcome.value);
    if (const auto& killed = outcome.killed_programs; !killed.empty())
        object.emplace_back("killed_programs", List(killed.begin(), killed.end()));
    add_output(object, call.output);
    add_trace(object, call.seen);
    return object;
}

} // namespace

Value text_or_null(std::string_view text) {
    return text.empty() ? Value() : Value(text);
}

Value sluid_or_null(Sluid sluid) {
    return sluid == Sluid::none ? Value() : Value(to_string(sluid));
}

Value job_verdict(bool failed) {
    return failed ? "failed" : "ran";
}

Value nodes_verdict(bool drained) {
    return drained ? "drained" : "released";
}

void add_output(Dictionary& object, const Excerpt& output) {
    List records;
    std::ranges::transform(output.head(), std::back_inserter(records), record_json);
    std::ranges::transform(output.tail(), std::back_inserter(records), record_json);
    object.emplace_back("output", std::move(records));
    if (const Excerpt::Amount omitted = output.omitted(); omitted.records != 0)
        object.emplace_back("output_omitted", Dictionary{{"after", output.head().size()},
                                                         {"records", omitted.records},
                                                         {"bytes", omitted.bytes}});
}

void add_trace(Dictionary& object, const Observations& seen) {
    if (!seen.trace.empty())
        object.emplace_back("trace", sightings_json(seen.trace));
}

void add_findings_json(Dictionary& object, const Story& story) {
    List warnings;
    for (const auto& [id, text, place, mend] : story.warnings)
        warnings.emplace_back(Dictionary{{"id", id},
                                         {"text", text},
                                         {"place", text_or_null(place)},
                                         {"mend", text_or_null(mend)}});
    object.emplace_back("warnings", std::move(warnings));
    if (!story.unmocked.empty())
        object.emplace_back("unmocked", sightings_json(story.unmocked));
    List drills;
    std::ranges::transform(story.drills, std::back_inserter(drills), drill_json);
    if (!drills.empty())
        object.emplace_back("drills", std::move(drills));
}

Dictionary story_json(const Story& story, Dictionary verdicts) {
    Dictionary object{{"job_id", story.job.get("job_id")},
                      {"sluid", sluid_or_null(story.job.sluid())}};
    std::ranges::move(verdicts, std::back_inserter(object));
    List calls;
    std::ranges::transform(story.calls, std::back_inserter(calls), call_json);
    object.emplace_back("calls", std::move(calls));
    add_findings_json(object, story);
    return object;
}

} // namespace sluarun::cli
