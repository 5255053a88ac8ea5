#include "protocol/kinds/switch/contract.hpp"

#include "protocol/base/text.hpp"
#include "protocol/base/value_access.hpp"
#include "protocol/kinds/switch/inventory.hpp"
#include "protocol/slurm/pack.hpp"

#include <algorithm>

namespace sluarun {
namespace {

Invocation invocation_of(std::string_view function, Argument first) {
    Invocation invocation{.kind = ScriptKind::switch_script, .function = std::string(function)};
    invocation.arguments.push_back(std::move(first));
    return invocation;
}

using Form = ShownResult::Form;

bool setup_passed(std::string_view, const Outcome& outcome) {
    return judge_setup(outcome).succeeded;
}

bool teardown_passed(std::string_view, const Outcome& outcome) {
    return judge_teardown(outcome) == slurm_success;
}

bool step_passed(std::string_view, const Outcome& outcome) {
    return judge_step(outcome) == slurm_success;
}

bool inventory_passed(std::string_view, const Outcome& outcome) {
    return static_cast<bool>(read_inventory(outcome));
}

bool health_passed(std::string_view, const Outcome& outcome) {
    return is_healthy(outcome);
}

ShownResult show_jobinfo(std::string_view, const Outcome& outcome) {
    const auto [succeeded, teardown_needed, jobinfo] = judge_setup(outcome);
    ShownResult shown{{{"jobinfo", succeeded ? jobinfo.value_or(Value()) : Value()}}};
    // A failed setup's text is its reason, and is shown as that.
    if (jobinfo && (succeeded || !jobinfo->as<std::string>()))
        shown.lines.push_back({succeeded ? "jobinfo" : "dropped", Form::json, *jobinfo});
    return shown;
}

ShownResult show_environment(std::string_view, const Outcome& outcome) {
    ShownResult shown{{{"env", members(outcome.value)}}};
    for (const auto& [name, value] : step_environment(outcome))
        shown.lines.push_back({"env", Form::text, value ? name + '=' + *value : "unset " + name});
    return shown;
}

ShownResult show_inventory(std::string_view, const Outcome& outcome) {
    ShownResult shown{{{"inventory", outcome.value}}};
    if (outcome.value.is_null())
        return shown;
    shown.lines.push_back({"result", Form::json, outcome.value});
    if (const auto inventory = read_inventory(outcome); !inventory)
        shown.lines.push_back({"refused", Form::fault, inventory.error().message});
    return shown;
}

using namespace switch_function;
using enum ScriptFunction::Role;

constexpr ScriptFunction functions[] = {
    {job_start, kept, setup_passed, show_jobinfo},
    {job_complete, kept, teardown_passed, nullptr, /*undoes=*/true},
    {block_job_complete, question, has_answered, show_answer},
    {setup_special_steps, question, has_answered, show_answer},
    {step_preinit, optional, step_passed},
    {step_init, optional, step_passed, show_environment},
    {step_postfini, optional, step_passed, nullptr, /*undoes=*/true},
    {inventory, extension, inventory_passed, show_inventory},
    {.name = health,
     .role = extension,
     .passed = health_passed,
     .benefit = "Have it return 0 while the fabric answers, and jobs wait out an outage instead of "
                "failing."},
};

} // namespace

constexpr Contract switch_contract{"switch", "slurm_switch_", functions};

bool has_step_function(const ScriptFacts& script) {
    return std::ranges::any_of(switch_function::steps,
                               [&](std::string_view name) { return script.defines(name); });
}

Invocation setup_invocation(JobRecord job, std::uint32_t attempt) {
    Invocation invocation = invocation_of(switch_function::job_start, std::move(job));
    invocation.attempt = attempt;
    invocation.leases.emplace();
    return invocation;
}

Invocation teardown_invocation(JobRecord job, const Jobinfo& jobinfo, std::uint32_t attempt) {
    Invocation invocation = invocation_of(switch_function::job_complete, std::move(job));
    invocation.arguments.emplace_back(jobinfo.value_or(Value()));
    invocation.attempt = attempt;
    invocation.leases.emplace();
    return invocation;
}

Invocation step_invocation(std::string_view function, const Step& step, const Jobinfo& jobinfo) {
    Lookup fields{{{"job_id", step.job_id}, {"sluid", to_string(step.sluid)}}};
    if (step.partition)
        fields.fields.emplace_back("partition", *step.partition);
    Invocation invocation = invocation_of(function, std::move(fields));
    invocation.arguments.emplace_back(jobinfo.value_or(Value()));
    return invocation;
}

SetupVerdict judge_setup(const Outcome& outcome) {
    switch (outcome.ending) {
    case Ending::returned: {
        auto response = decode_start_response(outcome.response);
        if (!response || response->teardown_needed)
            return {.teardown_needed = true};
        return {.succeeded = outcome.code == slurm_success,
                .jobinfo = std::move(response->jobinfo)};
    }
    case Ending::undefined:
        return {.succeeded = true};
    case Ending::error:
    case Ending::load_failed:
    case Ending::not_run:
        return {.teardown_needed = outcome.out_of_memory};
    case Ending::exited:
    case Ending::signalled:
    case Ending::timed_out:
    case Ending::cancelled:
    case Ending::lost:
        break;
    }
    return {.teardown_needed = true};
}

int judge_teardown(const Outcome& outcome) {
    const int code = outcome.code.value_or(slurm_success);
    const bool returned = outcome.ending == Ending::returned;
    const bool exited = outcome.ending == Ending::exited;
    if ((returned || exited) && code == slurm_eagain)
        return slurm_eagain;
    // Slurm takes any other positive or non-numeric result for success, but not such an exit.
    const bool succeeded = outcome.ending == Ending::undefined || (returned && code >= 0) ||
                           (exited && outcome.code == 0);
    return succeeded ? slurm_success : slurm_error;
}

bool is_healthy(const Outcome& health) {
    return health.ending == Ending::returned && health.code == slurm_success;
}

int judge_step(const Outcome& outcome) {
    if (outcome.ending == Ending::returned)
        return std::min(outcome.code.value_or(slurm_success), slurm_success);
    const bool proceeds = outcome.ending == Ending::undefined ||
                          (outcome.ending == Ending::error && !outcome.out_of_memory);
    return proceeds ? slurm_success : slurm_error;
}

Environment step_environment(const Outcome& outcome) {
    Environment environment;
    if (const auto* variables = outcome.value.as<Dictionary>())
        for (const auto& [name, value] : *variables) {
            const auto* text = value.as<std::string>();
            environment.emplace_back(name, text ? std::optional(*text) : std::nullopt);
        }
    return environment;
}

Result<> check_sealable(const Value& jobinfo) {
    const auto packed = pack(jobinfo, "jobinfo");
    if (!packed)
        return packed.error();
    const std::size_t as_base64 = (packed->size() + sealing_overhead + 2) / 3 * 4;
    if (as_base64 > max_sealed_bytes)
        return Error{formatted("the sealed jobinfo has {} bytes, over the limit of {} KiB for a "
                               "script with step functions",
                               as_base64, max_sealed_bytes / kibibyte)};
    return {};
}

} // namespace sluarun
