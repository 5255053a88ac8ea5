#include "runner/cli/verdict.hpp"

#include "protocol/inventory.hpp"
#include "protocol/switch_script.hpp"

namespace sluarun::cli {

std::vector<std::string_view> callable_functions() {
    std::vector<std::string_view> names;
    std::ranges::transform(switch_function::all, std::back_inserter(names), &ScriptFunction::name);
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
    if (function == switch_function::job_start)
        return judge_setup(outcome).succeeded;
    if (function == switch_function::job_complete)
        return judge_teardown(outcome) == slurm_success;
    if (std::ranges::count(switch_function::steps, function) > 0)
        return judge_step(outcome) == slurm_success;
    if (function == switch_function::inventory)
        return static_cast<bool>(read_inventory(outcome));
    return outcome.ending == Ending::returned || outcome.ending == Ending::undefined;
}

} // namespace sluarun::cli
