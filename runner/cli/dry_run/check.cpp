// sluarun check.
#include "protocol/base/text.hpp"
#include "runner/cli/dry_run/kind.hpp"
#include "runner/cli/dry_run/setup.hpp"
#include "runner/cli/lint/call_warnings.hpp"
#include "runner/cli/report/call_recorder.hpp"
#include "runner/cli/report/report_json.hpp"

namespace sluarun::cli {
namespace {

void list_functions(const Console& console, const Contract& contract, const ScriptFacts& facts) {
    for (const std::string_view name : contract.names()) {
        const auto found = std::ranges::find(facts.functions, name, &ScriptFacts::Global::name);
        std::string text = formatted("  {:<35}", name);
        if (found == facts.functions.end())
            text += "not defined";
        else
            text += found->line > 0 ? formatted("line {}", found->line) : "defined";
        if (contract.is_question(name))
            text += formatted(", answer {}", facts.affirms(name));
        console.line(text, found == facts.functions.end() ? Tone::faint : Tone::plain);
    }
}

/// No warning, since a script is not wrong without them.
List suggest_functions(const Console& console, const Contract& contract, const ScriptFacts& facts) {
    List suggestions;
    for (const ScriptFunction& function : contract.functions)
        if (!function.benefit.empty() && !facts.defines(function.name)) {
            console.prose(
                formatted("Suggestion: define {}(). {}", function.name, function.benefit));
            suggestions.emplace_back(
                Dictionary{{"function", function.name}, {"text", function.benefit}});
        }
    return suggestions;
}

Dictionary inspection_json(const std::filesystem::path& script, const Inspection& inspection,
                           const std::string& problem) {
    const ScriptFacts& facts = inspection.facts;
    const Contract& contract = contract_of(inspection.kind);
    List functions;
    for (const std::string_view name : contract.names())
        if (facts.defines(name))
            functions.emplace_back(name);
    Dictionary object{{"script", script.string()},
                      {"kind", contract.name},
                      {"ok", problem.empty()},
                      {"message", text_or_null(problem)},
                      {"functions", functions}};
    // The keys are the same for every kind.
    for (const ScriptKind kind : all_kinds())
        for (const Contract& any = contract_of(kind); const std::string_view name : any.names())
            if (any.is_question(name))
                object.emplace_back(name.substr(any.prefix.size()), facts.affirms(name));
    return object;
}

} // namespace

Result<CommandResult> command::check(const Arguments& arguments, const Console& console) {
    const ScriptKind assumed = kind_meant_by(arguments).kind;
    const auto setup = DryRunSetup::make(arguments, assumed);
    const auto client = setup ? setup->open({}) : setup.error();
    if (!client)
        return client.error();

    const Settings& settings = setup->settings();
    Timeline timeline(console, assumed, settings.script);
    JobReport report{.calls = {{.function = "The top level"}}};
    CallReport& loading = report.calls.front();
    const auto watch = [&](const Progress& progress) {
        if (const auto* record = std::get_if<OutputRecord>(&progress)) {
            loading.add(*record);
            timeline.show_output(*record);
        }
    };
    const auto inspection = (*client)->inspect({.kind = assumed, .accepts_other_kinds = true},
                                               up_to_level(settings.log_level, watch));
    if (!inspection)
        return inspection.error();
    const Outcome& outcome = loading.outcome = inspection->outcome;
    const bool loaded = outcome.ending == Ending::returned;
    const std::string& problem =
        loaded || outcome.message.empty() ? inspection->problem : outcome.message;
    console.prose(formatted("{} {}", settings.script.filename().string(),
                            loaded ? "loads." : "does not load."),
                  Tone::heading);
    if (loaded)
        list_functions(console, contract_of(inspection->kind), inspection->facts);
    if (!problem.empty())
        timeline.show_cause("failed", problem, Tone::bad);
    const Source source(settings.script, inspection->facts);
    if (loaded)
        report.warnings = dry_run_kind(inspection->kind).text_warnings(source);
    add_findings(report, settings, source);
    timeline.show_findings(report, arguments.strict);

    CommandResult result{
        success_if(loaded && problem.empty() && report.is_blameless(arguments.strict)),
        inspection_json(settings.script, *inspection, problem)};
    result.json.emplace_back(
        "suggestions", problem.empty() ? suggest_functions(console, contract_of(inspection->kind),
                                                           inspection->facts)
                                       : List());
    add_findings_json(result.json, report);
    add_output(result.json, loading.output);
    add_trace(result.json, loading.seen);
    return result;
}

} // namespace sluarun::cli
