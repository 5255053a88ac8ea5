#include "runner/cli/warnings/call_warnings.hpp"

#include "protocol/switch_script.hpp"
#include "protocol/text.hpp"
#include "runner/cli/terminal/wording.hpp"
#include "runner/cli/warnings/text_warnings.hpp"

namespace sluarun::cli {
namespace {

std::vector<Warning> warnings_of_ending(const CallStory& call, const Settings& settings,
                                        const Source& source) {
    const Outcome& outcome = call.outcome;
    const std::string function = call.script.empty() ? source.place_of(call.function) : call.script;
    std::vector<Warning> found;
    const auto warn = [&](const char* id, const std::string& place, std::string text,
                          const char* mend) {
        found.push_back({id, std::move(text), place.empty() ? function : place, mend});
    };
    const bool ended_by_itself = outcome.ending == Ending::returned ||
                                 outcome.ending == Ending::error ||
                                 outcome.ending == Ending::exited;

    if (call.function == switch_function::job_complete && judge_teardown(outcome) == slurm_eagain &&
        !source.facts().affirms(switch_function::block_job_complete))
        warn("eagain-without-blocking", call.seen.eagain_place,
             "The teardown asked for a retry, which it cannot have, so the nodes are drained.",
             "Define slurm_switch_block_job_complete to return true.");
    if (call.function == switch_function::job_start && outcome.ending == Ending::error &&
        !outcome.out_of_memory)
        warn("setup-error", source.place_in(outcome.message),
             "The setup raised an error. sluarun tears it down, but Slurm's own plugin would not.",
             "Catch it with pcall, undo the work, and return slurm.ERROR.");
    if (ended_by_itself && outcome.elapsed > settings.timeout / 2)
        warn("slow-call", function,
             formatted("{} used over half of its {} timeout.", call.function,
                       readable(settings.timeout)),
             "A busy controller is slower: do less, or raise the timeout.");
    if (ended_by_itself && !outcome.killed_programs.empty())
        warn("killed-program", function,
             formatted("{} left {} running, which had to be killed.", call.function,
                       in_quotes(outcome.killed_programs.front())),
             "Wait for it, or have a service manager start it.");
    return found;
}

std::vector<Warning> warnings_of_names(const Observations& seen, const Source& source) {
    std::vector<Warning> found;
    for (const auto& [name, type] : seen.non_functions)
        found.push_back(
            {"not-a-function", formatted("{} is a {}, so calling it fails.", name, type),
             source.place_of_assignment(name), "Make it a function that returns the value."});
    for (const auto& [lookup, place] : seen.unknown_fields) {
        std::string_view field = lookup;
        const std::string_view subject = take_until(field, '.');
        found.push_back(unknown_field(subject, field, place));
    }
    return found;
}

/// Empty if the function's own text does not read the variable.
std::string first_reading(const Source& source, std::string_view function,
                          std::string_view variable) {
    const Tokens definition = source.definition_of(function);
    for (const std::size_t use : uses_of(variable, definition))
        if (!reads(definition, use + 1, {"="}))
            return source.place(definition[use].line);
    return {};
}

std::vector<Warning> lost_variables(const Notes& set, const CallStory& call, const Source& source) {
    std::vector<Warning> found;
    for (const auto& [name, seen_at] : call.seen.variables_unchanged) {
        if (!set.contains(name))
            continue;
        std::string place = seen_at.empty() ? first_reading(source, call.function, name) : seen_at;
        if (!place.empty())
            found.push_back({"variable-not-shared",
                             formatted("{} reads {}, but what the setup put there is gone: it ran "
                                       "in another process.",
                                       call.function, name),
                             std::move(place),
                             "Return the value in the jobinfo, or keep it in a file."});
    }
    return found;
}

} // namespace

void add_findings(Story& story, const Settings& settings, const Source& source) {
    Notes set;
    for (const CallStory& call : story.calls) {
        set.insert(call.seen.variables_set.begin(), call.seen.variables_set.end());
        add_new(story.warnings, warnings_of_names(call.seen, source));
        add_new(story.warnings, call.seen.warnings);
        add_new(story.warnings, warnings_of_ending(call, settings, source));
        add_new(story.warnings, lost_variables(set, call, source));
        add_new(story.unmocked, call.seen.unmocked);
    }
}

} // namespace sluarun::cli
