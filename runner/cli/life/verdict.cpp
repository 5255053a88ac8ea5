#include "runner/cli/life/verdict.hpp"

#include "protocol/hres_script.hpp"
#include "protocol/inventory.hpp"
#include "protocol/switch_script.hpp"

namespace sluarun::cli {

ScriptKind kind_of_script(const ScriptFacts& facts) {
    const auto is_defined = [&](const ScriptFunction& known) { return facts.defines(known.name); };
    const bool is_hres = std::ranges::any_of(hres::function::all, is_defined) &&
                         std::ranges::none_of(switch_function::all, is_defined);
    return is_hres ? ScriptKind::hres_script : ScriptKind::switch_script;
}

std::vector<std::string_view> callable_functions(ScriptKind kind) {
    std::vector<std::string_view> names;
    std::ranges::transform(functions_of(kind), std::back_inserter(names), &ScriptFunction::name);
    if (kind == ScriptKind::switch_script)
        names.push_back(switch_function::inventory);
    return names;
}

bool is_question(std::string_view function) {
    const auto* known = std::ranges::find(switch_function::all, function, &ScriptFunction::name);
    return known != switch_function::all.end() && known->role == ScriptFunction::Role::question;
}

bool is_yes(const Outcome& outcome) {
    return outcome.ending == Ending::returned && outcome.truthy;
}

bool passed(std::string_view function, const Outcome& outcome) {
    if (std::ranges::contains(hres::function::all, function, &ScriptFunction::name))
        return hres::judge(function, outcome).ok();
    if (function == switch_function::job_start)
        return judge_setup(outcome).succeeded;
    if (function == switch_function::job_complete)
        return judge_teardown(outcome) == slurm_success;
    if (std::ranges::contains(switch_function::steps, function))
        return judge_step(outcome) == slurm_success;
    if (function == switch_function::inventory)
        return static_cast<bool>(read_inventory(outcome));
    return outcome.ending == Ending::returned || outcome.ending == Ending::undefined;
}

} // namespace sluarun::cli
