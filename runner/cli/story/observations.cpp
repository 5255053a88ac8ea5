#include "runner/cli/story/observations.hpp"

#include "protocol/json.hpp"

namespace sluarun::cli {
namespace {

constexpr std::size_t max_trace_lines = 10'000;

} // namespace

void Observations::add(const OutputRecord& record) {
    const auto object = parse_json(record.body);
    if (!object)
        return;
    const auto text = [&](std::string_view key) {
        const auto* found = object->at(key).as<std::string>();
        return found ? *found : std::string();
    };
    const std::string kind = text("kind");
    const Sighting sighting{text("text"), text("place")};
    const Value& jobinfo = object->at("jobinfo");

    if (kind == "warning")
        add_new(warnings, {{text("id"), sighting.text, sighting.place, text("mend")}});
    else if (kind == "effect" && trace.size() <= max_trace_lines)
        trace.push_back(trace.size() < max_trace_lines ? sighting : Sighting{"and more"});
    else if (kind == "unmocked")
        add_new(unmocked, {sighting});
    else if (kind == "set")
        add_new(variables_set, {sighting});
    else if (kind == "read")
        add_new(variables_read, {sighting});
    else if (kind == "killed")
        killed_before = sighting;
    else if (kind == "lost")
        lost_jobinfo.emplace(jobinfo.is_null() ? Jobinfo() : Jobinfo(jobinfo));
}

} // namespace sluarun::cli
