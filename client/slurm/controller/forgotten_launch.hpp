// A slurmctld that is killed may have launched a batch job that it last saved as CONFIGURING. It
// would launch that job again, and drain the node for a "Duplicate jobid". So the first launch is
// aborted beforehand, which is what Slurm does with one whose start it has forgotten altogether.
#pragma once

#include "client/core/threads.hpp"
#include "client/slurm/shared/daemon.hpp"
#include "protocol/slurm/job_record.hpp"

#include <atomic>

namespace sluarun::slurm {

class ForgottenLaunches {
public:
    using AbortLaunch = std::function<void(std::uint32_t job_id)>;

    explicit ForgottenLaunches(AbortLaunch abort) : abort_launch_(std::move(abort)) {}

    /// Whether the job got its nodes before this controller took control.
    bool may_have_one(const JobRecord& job) const;

    /// `done` follows once the job is not running on its nodes, or that is taking too long.
    void abort(JobRecord job, std::function<void()> done);

    void stop() { stopped_ = true; }

private:
    using Clock = std::chrono::steady_clock;

    void look(const JobRecord& job, const std::function<void()>& done, Clock::time_point deadline,
              bool is_aborted);

    const AbortLaunch abort_launch_;
    const std::time_t in_control_since_ = std::time(nullptr);
    std::atomic<bool> stopped_ = false;
    Threads threads_{"sluarun-probe", 4, log_error}; // A node may be slow to answer.
};

} // namespace sluarun::slurm
