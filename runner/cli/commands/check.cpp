// sluarun check.
#include "protocol/hres_script.hpp"
#include "protocol/text.hpp"
#include "runner/cli/commands/commands.hpp"
#include "runner/cli/dry_run/stage.hpp"
#include "runner/cli/life/life.hpp"
#include "runner/cli/life/verdict.hpp"
#include "runner/cli/story/story_json.hpp"
#include "runner/cli/story/timeline.hpp"
#include "runner/cli/warnings/call_warnings.hpp"
#include "runner/cli/warnings/text_warnings.hpp"

namespace sluarun::cli {
namespace {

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
    const Source source(settings.script, inspection->facts);
    if (loaded)
        story.warnings = text_warnings(source);
    add_findings(story, settings, source);
    timeline.show_findings(story, arguments.strict);

    Report report{success_if(loaded && problem.empty() && story.is_blameless(arguments.strict)),
                  inspection_json(settings.script, *inspection, problem)};
    add_findings_json(report.json, story);
    add_output(report.json, loading.output);
    add_trace(report.json, loading.seen);
    return report;
}

} // namespace sluarun::cli
