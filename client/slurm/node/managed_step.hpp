// One step on this node: gives its functions a supervisor, and drains the node if postfini fails.
#pragma once

#include "client/client.hpp"
#include "client/slurm/node/node_job.hpp"
#include "client/switch/step_driver.hpp"

namespace sluarun::slurm {

class ManagedStep {
public:
    ManagedStep(SlurmConfig config, std::uint32_t job_id, StepKind kind, ManagedJob job);
    ManagedStep(const ManagedStep&) = delete;

    Result<> preinit();

    /// `apply` gets the script's variables even if it fails the step, as in Slurm.
    Result<> init(const std::function<void(const Environment&)>& apply);

    /// Drains the node if it fails. Nothing of ours runs afterwards.
    void postfini();

private:
    Result<> start_runner();
    Outcome call(Call call);
    Result<ScriptFacts> script();

    SlurmConfig config_;
    Settings settings_;
    std::uint32_t job_id_;
    StepDriver driver_;
    bool has_postfini_ = true;
    bool runner_outlives_tasks_ = true;
    std::unique_ptr<Client> client_;
};

} // namespace sluarun::slurm
