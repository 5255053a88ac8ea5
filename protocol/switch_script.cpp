#include "protocol/switch_script.hpp"

#include <algorithm>

namespace sluarun {
namespace {

Invocation invocation_of(std::string_view function, Argument first) {
    Invocation invocation{.kind = ScriptKind::switch_script, .function = std::string(function)};
    invocation.arguments.push_back(std::move(first));
    return invocation;
}

} // namespace

bool has_step_function(const ScriptFacts& script) {
    return std::ranges::any_of(switch_function::steps,
                               [&](std::string_view name) { return script.defines(name); });
}

Invocation setup_invocation(JobRecord job) {
    return invocation_of(switch_function::job_start, std::move(job));
}

Invocation teardown_invocation(JobRecord job, const Jobinfo& jobinfo, std::uint32_t attempt) {
    Invocation invocation = invocation_of(switch_function::job_complete, std::move(job));
    invocation.arguments.emplace_back(jobinfo.value_or(Value()));
    invocation.attempt = attempt;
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

} // namespace sluarun
