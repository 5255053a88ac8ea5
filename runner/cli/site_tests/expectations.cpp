#include "runner/cli/site_tests/expectations.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/pattern.hpp"
#include "protocol/base/text.hpp"
#include "protocol/base/value_access.hpp"
#include "runner/cli/output/wording.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <set>

namespace sluarun::cli {
namespace {

using Fit = bool (*)(const Value& wanted, const Value& found);

std::optional<double> number_in(const Value& value) {
    if (const auto* integer = value.as<std::int64_t>())
        return static_cast<double>(*integer);
    return value.as<double>() ? std::optional(*value.as<double>()) : std::nullopt;
}

bool fits(const Value& wanted, const Value& found);

bool has_all_of(const Value& wanted, const Value& found) {
    return std::ranges::all_of(members(wanted), [&](const auto& member) {
        return has(found, member.first) && fits(member.second, found.at(member.first));
    });
}

bool fits(const Value& wanted, const Value& found) {
    if (wanted.as<std::string>() && found.as<std::string>())
        return matches_pattern(text_of(wanted), text_of(found));
    if (wanted.as<List>() && found.as<List>())
        return std::ranges::equal(elements(wanted), elements(found), fits);
    if (wanted.as<Dictionary>() && found.as<Dictionary>())
        return members(wanted).size() == members(found).size() && has_all_of(wanted, found);
    if (wanted.as<double>() || found.as<double>())
        return number_in(wanted) == number_in(found);
    // Lua has one empty table.
    return wanted == found || (wanted == Dictionary() && found == List());
}

bool fits_call(const Value& wanted, const Value& call) {
    return wanted.as<Dictionary>() ? has_all_of(wanted, call) : fits(wanted, call.at("function"));
}

std::string line(char mark, std::string_view text) {
    return formatted("{} {}\n", mark, printable(shortened(text, 500)));
}

/// Descends into mappings, to show only the keys that differ.
std::string value_diff(const Value& wanted, const Value& found, const std::string& path = "") {
    if (fits(wanted, found))
        return {};
    const auto shown = [](char mark, const std::string& at, const Value& value) {
        return line(mark, (at.empty() ? "" : at + ": ") + to_json(value));
    };
    if (!wanted.as<Dictionary>() || !found.as<Dictionary>())
        return shown('-', path, wanted) + shown('+', path, found);
    const std::string prefix = path.empty() ? "" : path + '.';
    std::string lines;
    for (const auto& [key, value] : members(wanted))
        lines += has(found, key) ? value_diff(value, found.at(key), prefix + key)
                                 : shown('-', prefix + key, value);
    for (const auto& [key, value] : members(found))
        if (!has(wanted, key))
            lines += shown('+', prefix + key, value);
    return lines;
}

std::string list_diff(const List& wanted, const List& found, Fit fit = fits,
                      const std::function<std::string(const Value&)>& shown = text_of) {
    if (std::ranges::equal(wanted, found, fit))
        return {};
    std::string lines;
    auto next = found.begin();
    const auto show_until = [&](List::const_iterator stop, char mark) {
        for (; next != stop; ++next)
            lines += line(mark, shown(*next));
    };
    for (const Value& item : wanted) {
        const auto match =
            std::find_if(next, found.end(), [&](const Value& other) { return fit(item, other); });
        if (match == found.end()) {
            lines += line('-', text_of(item));
        } else {
            show_until(match, '+');
            show_until(match + 1, ' ');
        }
    }
    show_until(found.end(), '+');
    return lines;
}

/// One key of each entry in one list of each call.
List gathered(const Value& report, std::string_view list, std::string_view key) {
    List values;
    for (const Value& call : elements(report.at("calls")))
        for (const Value& entry : elements(call.at(list)))
            values.push_back(entry.at(key));
    return values;
}

/// Of the first call that has one.
Value first(const Value& report, std::string_view key) {
    for (const Value& call : elements(report.at("calls")))
        if (!call.at(key).is_null())
            return call.at(key);
    return {};
}

std::string compare_jobinfo(const Value& wanted, const Value& report) {
    return value_diff(wanted, first(report, "jobinfo"));
}

std::string compare_env(const Value& wanted, const Value& report) {
    Dictionary variables;
    for (const auto& [name, value] : members(wanted))
        variables.emplace_back(name, value.is_null() ? value : text_of(value));
    return value_diff(variables, members(first(report, "env")));
}

std::string compare_calls(const Value& wanted, const Value& report) {
    List calls = elements(report.at("calls"));
    std::erase_if(calls, [](const Value& call) { return call.at("ending") == "undefined"; });
    std::set<std::string> asked_about{"function"};
    for (const Value& call : elements(wanted))
        for (const auto& [key, value] : members(call))
            asked_about.insert(key);
    return list_diff(elements(wanted), calls, fits_call, [&](const Value& call) {
        Dictionary shown = members(call);
        std::erase_if(shown, [&](const auto& entry) { return !asked_about.contains(entry.first); });
        return text_of(shown.size() == 1 ? call.at("function") : shown);
    });
}

std::string compare_commands(const Value& wanted, const Value& report) {
    constexpr std::string_view verb = "run ";
    List commands;
    for (const Value& effect : gathered(report, "trace", "text"))
        if (const std::string text = text_of(effect); text.starts_with(verb))
            commands.emplace_back(text.substr(verb.size()));
    return list_diff(elements(wanted), commands);
}

std::string compare_trace(const Value& wanted, const Value& report) {
    return list_diff(elements(wanted), gathered(report, "trace", "text"));
}

std::string compare_output(const Value& wanted, const Value& report) {
    List written = gathered(report, "output", "body");
    for (Value& body : written)
        body = Value(first_line(text_of(body)));
    std::string lines;
    for (const Value& pattern : elements(wanted))
        if (std::ranges::none_of(written, [&](const Value& body) { return fits(pattern, body); }))
            lines += line('-', text_of(pattern));
    return lines.empty() ? lines : lines + list_diff({}, written);
}

std::string placed(const Value& effect) {
    const std::filesystem::path place = text_of(effect.at("place"));
    return formatted("{} ({})", text_of(effect.at("text")), place.filename().string());
}

std::string compare_warnings(const Value& wanted, const Value& report) {
    const List& warnings = elements(report.at("warnings"));
    const auto id_of = [](const Value& warning) { return warning.at("id"); };
    std::string lines;
    for (const Value& id : elements(wanted))
        if (!std::ranges::contains(warnings, id, id_of))
            lines += line('-', text_of(id));
    for (const Value& warning : warnings)
        if (!std::ranges::contains(elements(wanted), id_of(warning)))
            lines += line('+', text_of(id_of(warning)) + ": " + placed(warning));
    return lines;
}

struct Comparison {
    std::string_view key;
    std::string (*compare)(const Value& wanted, const Value& report);
};

constexpr Comparison comparisons[] = {{"jobinfo", compare_jobinfo},  {"env", compare_env},
                                      {"calls", compare_calls},      {"commands", compare_commands},
                                      {"trace", compare_trace},      {"output", compare_output},
                                      {"warnings", compare_warnings}};

} // namespace

std::vector<Difference> differences(const Value& expected, const Value& report, bool strict) {
    std::vector<Difference> found;
    const auto add = [&](std::string_view subject, std::string lines) {
        if (!lines.empty())
            found.push_back({std::string(subject), std::move(lines)});
    };
    for (const auto& [key, usual] : {std::pair("job", "ran"), std::pair("nodes", "released")})
        if (has(report, key) || has(expected, key))
            add(key, value_diff(has(expected, key) ? expected.at(key) : usual, report.at(key)));
    for (const auto& [key, compare] : comparisons)
        if (has(expected, key) || (strict && key == "warnings"))
            add(key, compare(expected.at(key), report));
    for (const Value& effect : elements(report.at("unmocked")))
        add("unmocked", line('+', placed(effect)));
    for (const Value& drill : elements(report.at("drills")))
        if (drill.at("verdict") == "failed")
            add("drill " + text_of(drill.at("name")),
                line('+', text_of(drill.at("message"))) +
                    list_diff({}, elements(drill.at("leaked"))));

    if (!found.empty())
        for (const Value& call : elements(report.at("calls")))
            if (const std::string message = text_of(call.at("message")); !message.empty())
                add(text_of(call.at("function")) + " said", line(' ', first_line(message)));
    return found;
}

} // namespace sluarun::cli
