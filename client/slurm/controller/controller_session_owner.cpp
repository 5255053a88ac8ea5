// The part of ControllerSession that tells a job's owner why the job waits or has failed.
#include "client/slurm/controller/controller_session.hpp"
#include "client/slurm/shared/job_start.hpp"
#include "protocol/kinds/switch/owner_text.hpp"

namespace sluarun::slurm {

void ControllerSession::when_told(Prolog& start, std::function<void(Prolog&)> work) {
    if (start.is_being_told)
        start.after_telling = std::move(work);
    else
        work(start);
}

void ControllerSession::explain_wait(Prolog& start, const std::string& why) {
    const auto told = guarded_for(start, [](Prolog& waiting, const Result<JobRecord>& job) {
        waiting.is_being_told = false;
        if (job && !waiting.job) // The note is to be taken away again.
            waiting.job = *job;
        if (const auto work = std::exchange(waiting.after_telling, nullptr))
            work(waiting);
    });
    when_told(start, [this, why, told](Prolog& waiting) {
        waiting.is_being_told = waiting.was_told_to_wait = true;
        comments_.tell_owner(waiting.notice.job_id, CommentPart::Kind::waiting, why, told);
    });
}

/// Most holds are over before anybody wonders, and should cost no request.
void ControllerSession::explain_long_holds() {
    constexpr std::chrono::seconds usual_hold{5};
    for (auto& [job_id, start] : starts_)
        if (!start.has_left_queue && !start.was_told_to_wait && holds_.is_waiting(job_id) &&
            Clock::now() - start.began > usual_hold)
            explain_wait(start, holds_.journal() == JournalState::known
                                    ? "waiting until an earlier job's network has been torn down"
                                    : "waiting until networks can be set up again");
}

/// An srun listens only until Slurm has heard of the failure.
void ControllerSession::fail_start(Prolog& start, const Error& cause,
                                   const std::string& for_owner) {
    start.has_left_queue = true;
    holds_.leave(start.notice.job_id);
    if (start.job_has_ended)
        return finish_start(start, cause);
    const auto told =
        guarded_for(start, [this, cause](Prolog& failed, const Result<JobRecord>& job) {
            failed.job_has_ended |= job && !has_its_nodes(job->integer("job_state"));
            finish_start(failed, cause);
        });
    when_told(start, [this, told, text = for_owner.empty() ? failure_for_owner({}) : for_owner](
                         Prolog& failed) {
        comments_.tell_owner(failed.notice.job_id, CommentPart::Kind::refusal, text, told);
    });
}

} // namespace sluarun::slurm
