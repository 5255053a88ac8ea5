#include "runner/cli/warnings/call_warnings.hpp"

#include "protocol/switch_script.hpp"
#include "protocol/text.hpp"
#include "runner/cli/terminal/console.hpp"

namespace sluarun::cli {
namespace {

std::string place_of(std::string_view function, const Settings& settings,
                     const ScriptFacts& facts) {
    const auto found = std::ranges::find(facts.functions, function, &ScriptFacts::Global::name);
    const bool has_line = found != facts.functions.end() && found->line > 0;
    return settings.script.string() + (has_line ? formatted(":{}", found->line) : "");
}

std::vector<Warning> warnings_of(const CallStory& call, const Settings& settings,
                                 const ScriptFacts& facts) {
    const Outcome& outcome = call.outcome;
    std::vector<Warning> found;
    const auto warn = [&](const char* id, std::string text, const char* mend) {
        found.push_back({id, std::move(text), place_of(call.function, settings, facts), mend});
    };
    const bool ended_by_itself = outcome.ending == Ending::returned ||
                                 outcome.ending == Ending::error ||
                                 outcome.ending == Ending::exited;

    if (call.function == switch_function::job_complete && judge_teardown(outcome) == slurm_eagain &&
        !facts.affirms(switch_function::block_job_complete))
        warn("eagain-without-blocking",
             "The teardown asked for a retry, which it cannot have, so the nodes are drained.",
             "Define slurm_switch_block_job_complete to return true.");
    if (call.function == switch_function::job_start && outcome.ending == Ending::error &&
        !outcome.out_of_memory)
        warn("setup-error", "The setup raised an error, and nothing will tear down what it did.",
             "Catch it with pcall, undo the work, and return slurm.ERROR.");
    if (ended_by_itself && outcome.elapsed > settings.timeout / 2)
        warn("slow-call",
             formatted("{} used over half of its {} timeout.", call.function,
                       readable(settings.timeout)),
             "A busy controller is slower: do less, or raise the timeout.");
    if (ended_by_itself && !outcome.killed_programs.empty())
        warn("killed-program",
             formatted("{} left {} running, which had to be killed.", call.function,
                       in_quotes(outcome.killed_programs.front())),
             "Wait for it, or have a service manager start it.");
    return found;
}

std::vector<Warning> lost_variables(const std::vector<Sighting>& set, const CallStory& call) {
    std::vector<Warning> found;
    for (const auto& [name, place] : call.seen.variables_read)
        if (std::ranges::count(set, name, &Sighting::text) > 0)
            found.push_back({"variable-not-shared",
                             formatted("{} reads {}, but what the setup put there is gone: it ran "
                                       "in another process.",
                                       call.function, name),
                             place, "Return the value in the jobinfo, or keep it in a file."});
    std::ranges::sort(found, {}, &Warning::text);
    return found;
}

} // namespace

void add_findings(Story& story, const Settings& settings, const ScriptFacts& facts) {
    std::vector<Sighting> set;
    for (const CallStory& call : story.calls) {
        add_new(set, call.seen.variables_set);
        add_new(story.warnings, call.seen.warnings);
        add_new(story.warnings, warnings_of(call, settings, facts));
        add_new(story.warnings, lost_variables(set, call));
        add_new(story.unmocked, call.seen.unmocked);
    }
}

} // namespace sluarun::cli
