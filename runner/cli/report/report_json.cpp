#include "runner/cli/report/report_json.hpp"

#include "protocol/base/mapped.hpp"
#include "protocol/base/value_access.hpp"

#include <functional>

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

Value effect_json(const Effect& effect) {
    return Dictionary{{"text", effect.text}, {"place", text_or_null(effect.place)}};
}

Value drill_json(const DrillResult& drill) {
    return Dictionary{{"name", drill.name},
                      {"verdict", to_string(drill.verdict)},
                      {"message", text_or_null(drill.message)},
                      {"leaked", List(drill.leaked.begin(), drill.leaked.end())},
                      {"left", List(drill.left.begin(), drill.left.end())}};
}

Value call_json(const Contract& contract, const CallReport& call) {
    const Outcome& outcome = call.outcome;

    Dictionary object{
        {"function", call.function},
        {"attempt", call.attempt},
        {"ending", to_string(outcome.ending)},
        {"code", outcome.code ? Value(*outcome.code) : Value()},
        {"seconds", to_seconds(outcome.elapsed)},
        {"response", text_or_null(outcome.response)},
        {"jobinfo", Value()},
        {"message", text_or_null(outcome.message)},
    };
    std::ranges::copy(call.details, std::back_inserter(object));
    for (auto& [key, value] : contract.show(call.function, outcome).keys)
        put(object, key, std::move(value));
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
    List records = mapped(output.head(), record_json);
    records.append_range(mapped(output.tail(), record_json));
    object.emplace_back("output", std::move(records));
    if (const Excerpt::Amount omitted = output.omitted(); omitted.records != 0)
        object.emplace_back("output_omitted", Dictionary{{"after", output.head().size()},
                                                         {"records", omitted.records},
                                                         {"bytes", omitted.bytes}});
}

void add_trace(Dictionary& object, const Observations& seen) {
    if (!seen.trace.empty())
        object.emplace_back("trace", mapped(seen.trace, effect_json));
}

void add_findings_json(Dictionary& object, const JobReport& report) {
    List warnings;
    for (const auto& [id, text, place, mend] : report.warnings)
        warnings.emplace_back(Dictionary{{"id", id},
                                         {"text", text},
                                         {"place", text_or_null(place)},
                                         {"mend", text_or_null(mend)}});
    object.emplace_back("warnings", std::move(warnings));
    if (!report.unmocked.empty())
        object.emplace_back("unmocked", mapped(report.unmocked, effect_json));
    if (!report.drills.empty())
        object.emplace_back("drills", mapped(report.drills, drill_json));
}

Dictionary report_json(const JobReport& report, Dictionary verdicts) {
    Dictionary object{{"job_id", report.job.get("job_id")},
                      {"sluid", sluid_or_null(report.job.sluid())}};
    std::ranges::move(verdicts, std::back_inserter(object));
    object.emplace_back(
        "calls",
        mapped(report.calls, std::bind_front(call_json, std::cref(contract_of(report.kind)))));
    add_findings_json(object, report);
    return object;
}

} // namespace sluarun::cli
