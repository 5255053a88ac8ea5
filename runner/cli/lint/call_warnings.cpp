#include "runner/cli/lint/call_warnings.hpp"

#include "protocol/base/text.hpp"
#include "runner/cli/lint/name_warnings.hpp"
#include "runner/cli/output/wording.hpp"

namespace sluarun::cli {
namespace {

std::vector<Warning> warnings_of_ending(const CallReport& call, const Settings& settings,
                                        const Source& source) {
    const Outcome& outcome = call.outcome;
    const std::string function = call.script.empty() ? source.place_of(call.function) : call.script;
    std::vector<Warning> found;
    const bool ended_by_itself = outcome.ending == Ending::returned ||
                                 outcome.ending == Ending::error ||
                                 outcome.ending == Ending::exited;

    if (ended_by_itself && outcome.elapsed > settings.timeout / 2)
        found.push_back({"slow-call",
                         formatted("{} used over half of its {} timeout.", call.function,
                                   readable(settings.timeout)),
                         function, "A busy controller is slower: do less, or raise the timeout."});
    if (ended_by_itself && !outcome.killed_programs.empty())
        found.push_back({"killed-program",
                         formatted("{} left {} running, which had to be killed.", call.function,
                                   in_quotes(outcome.killed_programs.front())),
                         function, "Wait for it, or have a service manager start it."});
    return found;
}

std::vector<Warning> warnings_of_names(const CallReport& call, const Source& source) {
    std::vector<Warning> found = undefined_names(source, call.seen.undefined_names);
    for (const auto& [name, type] : call.seen.non_functions)
        found.push_back({"not-a-function",
                         formatted("{} is a {}, so calling it fails.", name, type),
                         call.script.empty() ? source.place_of_assignment(name) : call.script,
                         "Make it a function that returns the value."});
    return found;
}

} // namespace

void add_findings(JobReport& report, const Settings& settings, const Source& source,
                  CallRule* rule_of_kind) {
    for (const CallReport& call : report.calls) {
        add_new(report.warnings, warnings_of_names(call, source));
        if (rule_of_kind)
            add_new(report.warnings, rule_of_kind(call, report, source));
        add_new(report.warnings, call.seen.warnings);
        add_new(report.warnings, warnings_of_ending(call, settings, source));
        add_new(report.unmocked, call.seen.unmocked);
    }
}

} // namespace sluarun::cli
