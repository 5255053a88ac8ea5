#include "client/slurm/managed_step.hpp"

#include "client/slurm/drain_reason.hpp"
#include "client/slurm/node_script.hpp"
#include "client/slurm/step_cgroup.hpp"
#include "client/slurm/this_node.hpp"
#include "protocol/text.hpp"

namespace sluarun::slurm {
namespace {

Result<> verdict(std::string_view function, const Outcome& outcome) {
    if (judge_step(outcome) == slurm_success)
        return {};
    return Error{formatted("{}: {}", function, describe(outcome))};
}

/// The runner died or never started, which says nothing about the node.
bool was_cut_off(const Outcome& outcome) {
    return outcome.ending == Ending::lost || outcome.ending == Ending::cancelled ||
           outcome.ending == Ending::not_run;
}

} // namespace

ManagedStep::ManagedStep(SlurmConfig config, std::uint32_t job_id, StepKind kind, ManagedJob job)
    : config_(std::move(config)), kind_(kind), step_{job_id, job.parcel.sluid},
      job_(std::move(job)) {
    if (kind != StepKind::batch)
        step_.partition = job_.partition;
}

Result<> ManagedStep::preinit() {
    if (kind_ != StepKind::normal)
        return {};
    if (const auto started = start_runner(); !started)
        return started.error();
    Result<> result = verdict(switch_function::step_preinit, call(switch_function::step_preinit));
    owes_postfini_ = static_cast<bool>(result);
    if (!result)
        client_.reset();
    return result;
}

Result<> ManagedStep::init(const std::function<void(const Environment&)>& apply) {
    if (kind_ != StepKind::normal) {
        const Result<> started = start_runner();
        const auto script = started ? client_->serving_script() : started.error();
        if (!script || !script->affirms(switch_function::setup_special_steps)) {
            client_.reset();
            return script ? Result<>() : script.error();
        }
    }
    const Outcome outcome = call(switch_function::step_init);
    apply(step_environment(outcome));

    if (const auto script = client_ ? client_->script_facts() : std::nullopt)
        owes_postfini_ = owes_postfini_ && script->defines(switch_function::step_postfini);
    // Slurm sleeps for a second if it has to kill anything in a step's cgroup.
    if (!owes_postfini_ || !runner_outlives_tasks_)
        client_.reset();
    return verdict(switch_function::step_init, outcome);
}

void ManagedStep::postfini() {
    if (!std::exchange(owes_postfini_, false))
        return;
    Outcome outcome = call(switch_function::step_postfini);
    for (int repeats = 2; repeats > 0 && was_cut_off(outcome); --repeats) {
        client_.reset();
        outcome = call(switch_function::step_postfini);
    }
    client_.reset();
    if (judge_step(outcome) != slurm_success)
        drain_this_node(postfini_reason(step_.job_id, describe(outcome)));
}

Result<> ManagedStep::start_runner() {
    if (client_ && client_->wait_until_connected())
        return {};
    client_.reset();
    // Slurm signals the step's processes when the job ends, which is often during postfini.
    std::optional<OutsideStepCgroup> outside;
    if (config_.process_tracker == "proctrack/cgroup")
        runner_outlives_tasks_ = static_cast<bool>(outside.emplace());
    auto client = open_node_client(config_, job_.settings);
    if (!client)
        return client.error();
    client_ = std::move(*client);
    resident_ = client_->new_resident();
    return {};
}

Outcome ManagedStep::call(std::string_view function) {
    if (const auto started = start_runner(); !started)
        return Outcome::of(Ending::not_run, started.error().message);
    return client_->call_and_wait(
        {.invocation = step_invocation(function, step_, job_.parcel.jobinfo),
         .resident = resident_,
         .ends_resident = function == switch_function::step_postfini,
         .job_id = step_.job_id,
         .sluid = step_.sluid});
}

} // namespace sluarun::slurm
