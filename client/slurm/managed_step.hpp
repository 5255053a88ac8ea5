// The three step functions of one step on this node. They share a resident child.
#pragma once

#include "client/client.hpp"
#include "client/slurm/node_job.hpp"

namespace sluarun::slurm {

enum class StepKind { normal, batch, interactive };

class ManagedStep {
public:
    ManagedStep(SlurmConfig config, std::uint32_t job_id, StepKind kind, ManagedJob job);

    Result<> preinit();

    /// `apply` gets the script's variables even if it fails the step, as in Slurm.
    Result<> init(const std::function<void(const Environment&)>& apply);

    /// Drains the node if it fails. Nothing of ours runs afterwards.
    void postfini();

private:
    Result<> start_runner();
    Outcome call(std::string_view function);

    SlurmConfig config_;
    StepKind kind_;
    Step step_;
    ManagedJob job_;
    bool owes_postfini_ = false;
    bool runner_outlives_tasks_ = true;
    std::unique_ptr<Client> client_;
    ResidentId resident_ = ResidentId::none;
};

} // namespace sluarun::slurm
