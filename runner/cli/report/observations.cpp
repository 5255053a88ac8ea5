#include "runner/cli/report/observations.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/value_access.hpp"

namespace sluarun::cli {
namespace {

constexpr std::size_t max_trace_lines = 10'000;

void add_notes(Notes& notes, const Value& more) {
    constexpr std::size_t most = 10'000;
    for (const auto& [name, remark] : members(more))
        if (notes.size() < most)
            notes.emplace(name, text_of(remark));
}

} // namespace

void Observations::add(const OutputRecord& record) {
    const auto object = parse_json(record.body);
    if (!object)
        return;
    const auto text = [&](std::string_view key) { return text_of(object->at(key)); };
    const std::string kind = text("kind");
    const Effect effect{text("text"), text("place")};

    if (kind == "warning")
        add_new(warnings, {{text("id"), effect.text, effect.place, text("mend")}});
    else if (kind == "effect" && trace.size() <= max_trace_lines)
        trace.push_back(trace.size() < max_trace_lines ? effect : Effect{"and more"});
    else if (kind == "failed" && !trace.empty())
        trace.back().has_failed = true;
    else if (kind == "file")
        add_new(new_files, {effect});
    else if (kind == "undefined-names")
        add_notes(undefined_names, object->at("notes"));
    else if (kind == "unmocked")
        add_new(unmocked, {effect});
    else if (kind == "non-functions")
        add_notes(non_functions, object->at("notes"));
    else if (kind == "unknown-fields")
        add_notes(unknown_fields, object->at("notes"));
    else if (kind == "set")
        add_notes(variables_set, object->at("notes"));
    else if (kind == "unchanged")
        add_notes(variables_unchanged, object->at("notes"));
    else if (kind == "eagain")
        eagain_place = effect.place;
    else if (kind == "killed")
        killed_before = effect;
    else if (kind == "lost")
        lost_result = object->at("result");
}

} // namespace sluarun::cli
