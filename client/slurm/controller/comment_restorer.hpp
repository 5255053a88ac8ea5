// Puts our part back into the AdminComment of a running job that has lost it. Slurm gives no notice
// of that, so it looks from time to time, and only if the script has a step function.
#pragma once

#include "client/client.hpp"
#include "client/slurm/controller/comment_writer.hpp"
#include "client/slurm/shared/daemon.hpp"
#include "client/slurm/shared/seal.hpp"

namespace sluarun::slurm {

/// What the steps of a managed job need to find: its sealed jobinfo, or word that it has none.
Result<CommentPart> part_for_steps(const JobRecord& job, Sluid sluid, const Jobinfo& jobinfo,
                                   const Settings& settings, const SlurmConfig& config);

class CommentRestorer {
public:
    CommentRestorer(const std::shared_ptr<Client>& client, const SlurmConfig& config,
                    CommentWriter& writer);

private:
    using Clock = std::chrono::steady_clock;

    void look();
    Result<> restore_all();
    void restore(const JobRecord& job, std::optional<CommentPart> part);

    std::weak_ptr<Client> client_;
    const Settings settings_;
    const SlurmConfig& config_;
    CommentWriter& writer_;
    std::string last_complaint_;
    Duration listing_took_{};
    Clock::time_point watchful_until_;
    Threads thread_{"sluarun-restore", 1, log_error};
};

} // namespace sluarun::slurm
