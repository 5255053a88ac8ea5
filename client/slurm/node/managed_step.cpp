#include "client/slurm/node/managed_step.hpp"

#include "client/slurm/node/node_script.hpp"
#include "client/slurm/node/step_cgroup.hpp"
#include "client/slurm/node/this_node.hpp"
#include "client/slurm/shared/drain_reason.hpp"

namespace sluarun::slurm {
namespace {

/// The runner died or never started, which says nothing about the node.
bool was_cut_off(const Outcome& outcome) {
    return outcome.ending == Ending::lost || outcome.ending == Ending::cancelled ||
           outcome.ending == Ending::not_run;
}

} // namespace

ManagedStep::ManagedStep(SlurmConfig config, std::uint32_t job_id, StepKind kind, ManagedJob job)
    : config_(std::move(config)), settings_(std::move(job.settings)), job_id_(job_id),
      driver_(kind, {job_id, job.sealed_run.sluid, job.partition},
              std::move(job.sealed_run.jobinfo),
              ResidentId{1}, // The step has its client to itself.
              {std::bind_front(&ManagedStep::call, this), [this] { return script(); }}) {}

Result<> ManagedStep::preinit() {
    Result<> verdict = driver_.preinit().verdict();
    if (!verdict)
        client_.reset();
    return verdict;
}

Result<> ManagedStep::init(const std::function<void(const Environment&)>& apply) {
    const StepResult result = driver_.init();
    apply(step_environment(result.outcome));
    if (const auto facts = client_ ? client_->script_facts() : std::nullopt)
        has_postfini_ = facts->defines(switch_function::step_postfini);
    // Slurm sleeps for a second if it has to kill anything in a step's cgroup.
    if (!driver_.owes_postfini() || !has_postfini_ || !runner_outlives_tasks_)
        client_.reset();
    return result.verdict();
}

void ManagedStep::postfini() {
    if (!driver_.owes_postfini() || !has_postfini_)
        return;
    StepResult result = driver_.postfini();
    for (int repeats = 2; repeats > 0 && was_cut_off(result.outcome); --repeats) {
        client_.reset();
        result = driver_.postfini();
    }
    client_.reset();
    if (result.code() != slurm_success)
        drain_this_node(postfini_reason(job_id_, describe(result.outcome)));
}

Result<> ManagedStep::start_runner() {
    if (client_ && client_->wait_until_connected())
        return {};
    client_.reset();
    // Slurm signals the step's processes when the job ends, which is often during postfini.
    std::optional<OutsideStepCgroup> outside;
    if (config_.process_tracker == "proctrack/cgroup")
        runner_outlives_tasks_ = static_cast<bool>(outside.emplace());
    auto client = open_node_client(config_, settings_);
    if (!client)
        return client.error();
    client_ = std::move(*client);

    return {};
}

Outcome ManagedStep::call(Call call) {
    if (const auto started = start_runner(); !started)
        return Outcome::not_run(NotRun::no_supervisor, started.error().message);
    return client_->call_and_wait(std::move(call));
}

Result<ScriptFacts> ManagedStep::script() {
    const auto started = start_runner();
    return started ? client_->serving_script() : started.error();
}

} // namespace sluarun::slurm
