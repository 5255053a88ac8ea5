#include "runner/cli/switch/replay.hpp"

#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "runner/cli/switch/job_driver.hpp"

namespace sluarun::cli {

Result<FailedCall> read_replay(const Arguments& arguments) {
    if (!arguments.subject.empty() || !arguments.job_file.empty() || arguments.job_id ||
        arguments.jobinfo || !arguments.leases.empty())
        return Error{"--replay brings its own function, job, jobinfo and leases"};
    const auto text = read_input(arguments.replay_file, max_failed_call_bytes);
    if (!text)
        return text.error();
    auto call = read_failed_call(*text);
    if (!call)
        return about_input(arguments.replay_file, call.error());
    if (!may_touch_live_job(arguments))
        return Error{formatted("job {} is real, and what it held may be in use, while a replay "
                               "really executes the script's commands; add --mock or --live",
                               call->job_id)};
    return call;
}

Result<InputJob> job_of(const FailedCall& call, const Arguments& arguments) {
    JobRecord job;
    job.set("job_id", call.job_id);
    for (const Argument& argument : call.invocation.arguments) {
        if (const auto* whole = std::get_if<JobRecord>(&argument))
            job = *whole;
        if (const auto* step = std::get_if<Lookup>(&argument))
            if (const auto set = job.set_checked("partition", Value(step->fields).at("partition"));
                !set)
                return about_input(arguments.replay_file, set.error());
    }
    return modified({std::move(job)}, arguments);
}

Invocation replayed(const FailedCall& call, const JobRecord& job) {
    Invocation invocation = call.invocation;
    for (Argument& argument : invocation.arguments) {
        if (std::holds_alternative<JobRecord>(argument))
            argument = job;
        if (std::holds_alternative<Lookup>(argument))
            argument = step_invocation(invocation.function, step_of(job), {}).arguments.front();
    }
    return invocation;
}

} // namespace sluarun::cli
