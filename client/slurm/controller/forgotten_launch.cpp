#include "client/slurm/controller/forgotten_launch.hpp"

#include "client/slurm/shared/requests.hpp"
#include "protocol/base/text.hpp"

namespace sluarun::slurm {
namespace {

using namespace std::chrono_literals;

// A batch step that has ended meanwhile repeats its report every 15 s.
constexpr Duration longest_abort = 20s;

// The node counts the job as running until its other steps have ended, and nothing shows when that
// is. One that found no controller to report to sleeps for 60 s, and the node looks every 10 s.
constexpr Duration after_abort = 75s;

} // namespace

bool ForgottenLaunches::may_have_one(const JobRecord& job) const {
    return job.integer("batch_flag") != 0 && job.integer("start_time") <= in_control_since_;
}

void ForgottenLaunches::abort(JobRecord job, std::function<void()> done) {
    threads_.post([this, job = std::move(job), done = std::move(done),
                   deadline = Clock::now() + longest_abort] { look(job, done, deadline, false); });
}

void ForgottenLaunches::look(const JobRecord& job, const std::function<void()>& done,
                             Clock::time_point deadline, bool is_aborted) {
    if (stopped_ || Clock::now() > deadline || !has_batch_step(job) || stopped_)
        return threads_.after(is_aborted ? after_abort : 0s, done);
    if (!is_aborted) {
        log(LogLevel::info,
            formatted("JobId={} is already running, but slurmctld has forgotten its "
                      "launch; aborting that before the next",
                      job.job_id()));
        abort_launch_(job.job_id());
    }
    threads_.after(250ms, [=, this] { look(job, done, deadline, true); });
}

} // namespace sluarun::slurm
