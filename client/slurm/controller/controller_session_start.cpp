// The part of ControllerSession that takes a job from its prolog to its launch.
#include "client/slurm/controller/controller_session.hpp"
#include "client/slurm/shared/job_start.hpp"
#include "client/slurm/shared/requests.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/managed_jobs.hpp"

namespace sluarun::slurm {

bool ControllerSession::job_starts(const JobNotice& notice) {
    const std::lock_guard lock(mutex_);
    // Slurm counts its calls, so the job then waits for this one alone.
    if (const auto earlier = starts_.find(notice.job_id); earlier != starts_.end())
        finish_start(earlier->second, {});
    if (!has_seen_journal_)
        started_without_journal_.insert(notice.job_id);

    const NodeHolds::Turn turn = holds_.next_turn();
    const bool may_get_setup = manages_partition(settings_, notice.partition);
    if (!may_get_setup && holds_.arrive({notice.job_id, notice.nodes, turn}))
        return false;
    const Prolog& start = starts_[notice.job_id] = {notice, turn};
    const auto loaded = [this](Prolog& loading, Result<JobRecord> job) {
        if (!job)
            return finish_start(loading, job.error());
        loading.job = std::move(*job);
        if (!forgotten_launches_.may_have_one(*loading.job))
            return arrive(loading);
        forgotten_launches_.abort(*loading.job,
                                  guarded_for(loading, [this](Prolog& clear) { arrive(clear); }));
    };
    if (may_get_setup)
        reads_.ask([job_id = notice.job_id] { return load_job(job_id, Detail::with_resources); },
                   guarded_for(start, loaded));
    act_on_holds();
    return true;
}

void ControllerSession::arrive(Prolog& start) {
    const JobRecord& job = *start.job;
    // Slurm calls the prolog from a thread of its own, so even the epilog can come first.
    if (!has_its_nodes(job.integer("job_state")))
        return finish_start(start, {});
    start.gets_setup = manages(settings_, job);
    if (holds_.arrive({job.job_id(), std::string(job.text("nodes")), start.turn, start.gets_setup}))
        admit(start);
}

void ControllerSession::admit(Prolog& start) {
    start.has_left_queue = true;
    if (!start.gets_setup)
        return carry_to_nodes(start, {});
    const auto ended = guarded_for(start, [this](Prolog& begun, const StartResult& result) {
        if (result.has_raised() && begun.job_has_ended)
            holds_.let_jobs_pass_end_of(begun.notice.job_id);
        if (result.code != slurm_success)
            return finish_start(begun, Error{result.message});
        // The setup may have waited for a teardown that does not block, and which then failed.
        if (const RunSummary* failure = holds_.failure_on_any(begun.notice.nodes);
            failure && !begun.job_has_ended)
            return refuse(begun, *failure);
        carry_to_nodes(begun, result);
    });
    const Ticket ticket =
        client_->start_job(as_scripts_see(*start.job), [ended](const StartResult& result) {
            ended(result);
            // Whatever becomes of the job now, its epilog follows and asks for the teardown.
            return Disposition::kept;
        });
    if (ticket == Ticket::none) // The settings were mended meanwhile, and now leave it out.
        finish_start(start, {});
}

void ControllerSession::refuse(Prolog& start, const RunSummary& failure) {
    start.has_left_queue = true;
    start.gets_setup = false;
    const std::string cause = formatted("not started, since a node is not ready ({})",
                                        teardown_reason(failure.job_id, failure.message));
    const auto told = guarded_for(start, [this, cause](Prolog& refused, bool has_nodes) {
        finish_start(refused, has_nodes ? Error{cause} : Result<>());
    });
    // Or Slurm might give it the same nodes again.
    drainer_.when_drained(node_names(failure.nodes),
                          [this, job_id = start.notice.job_id, cause, told] {
                              comments_.explain_refusal(job_id, cause, told);
                          });
}

void ControllerSession::fail_overdue_setups() {
    for (auto next = starts_.begin(); next != starts_.end();) {
        Prolog& start = next++->second;
        if (!start.gets_setup || start.has_left_queue)
            continue;
        if (!outage_->passing)
            finish_start(start, Error{outage_->cause});
        else if (Clock::now() - std::max(start.began, outage_->began) > settings_.queue_timeout)
            finish_start(start, Error{not_run_in_time(settings_.queue_timeout, outage_->cause)});
    }
}

/// Leaves in AdminComment what this start's steps need, and nothing of an earlier one's.
void ControllerSession::carry_to_nodes(Prolog& start, const StartResult& result) {
    if (!start.job || start.job_has_ended)
        return finish_start(start, {});
    const auto script = start.gets_setup ? client_->script_facts() : ScriptFacts();
    std::optional<CommentPart> part;
    if (!script || has_step_function(*script)) {
        auto made = part_for_steps(*start.job, result.sluid, result.jobinfo, settings_, config_);
        if (!made)
            return finish_start(start, made.error());
        part = std::move(*made);
    }
    if (!part && !AdminComment::of(*start.job).our_part)
        return finish_start(start, {});
    const auto written = [this, is_needed = part.has_value()](Prolog& told, const Result<>& done) {
        finish_start(told, is_needed ? done : Result<>());
    };
    comments_.write(*start.job, std::move(part), guarded_for(start, written));
}

void ControllerSession::finish_start(Prolog& start, const Result<>& result) {
    const std::uint32_t job_id = start.notice.job_id;
    if (!result)
        log(start.job_has_ended ? LogLevel::info : LogLevel::error,
            formatted("switch setup failed for JobId={}{}: {}", job_id,
                      start.job_has_ended ? ", which had already ended" : "",
                      result.error().message));
    answer_(start.notice.id, static_cast<bool>(result));
    holds_.leave(job_id);
    starts_.erase(job_id);
}

} // namespace sluarun::slurm
