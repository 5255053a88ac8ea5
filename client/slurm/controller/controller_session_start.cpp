// The part of ControllerSession that takes a job from its prolog to its launch.
#include "client/slurm/controller/controller_session.hpp"
#include "client/slurm/shared/job_start.hpp"
#include "client/slurm/shared/requests.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/managed_jobs.hpp"
#include "protocol/kinds/switch/owner_text.hpp"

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
            return fail_start(begun, Error{result.message}, result.for_owner);
        // The setup may have waited for a teardown that does not block, and which then failed.
        if (const RunSummary* failure = holds_.failure_on_any(begun.notice.nodes);
            failure && !begun.job_has_ended)
            return refuse(begun, *failure);
        if (!result.for_owner.empty())
            comments_.notify(*begun.job, result.for_owner);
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
    const auto text_with = [&](std::string_view why) {
        return formatted("not started, since a node is not ready ({})",
                         teardown_reason(failure.job_id, why));
    };
    const Error cause{text_with(failure.message)};
    const std::string for_owner = text_with(cause_for_owner(failure.message));
    // Or Slurm might give it the same nodes again.
    drainer_.when_drained(node_names(failure.nodes), [this, job_id = start.notice.job_id,
                                                      id = start.notice.id, cause, for_owner] {
        if (const auto found = starts_.find(job_id);
            found != starts_.end() && found->second.notice.id == id)
            fail_start(found->second, cause, for_owner);
    });
}

void ControllerSession::fail_overdue_setups() {
    for (auto next = starts_.begin(); next != starts_.end();) {
        Prolog& start = next++->second;
        if (!start.gets_setup || start.has_left_queue)
            continue;
        start.gets_setup =
            outage_->passing &&
            Clock::now() - std::max(start.began, outage_->began) <= settings_.queue_timeout;
        if (!start.gets_setup)
            fail_start(start,
                       Error{outage_->passing
                                 ? not_run_in_time(settings_.queue_timeout, outage_->cause)
                                 : outage_->cause},
                       {});
    }
}

/// Leaves in AdminComment what this start's steps need, and nothing of an earlier one's.
void ControllerSession::carry_to_nodes(Prolog& start, const StartResult& result) {
    if (start.is_being_told)
        return when_told(start, [this, result](Prolog& told) { carry_to_nodes(told, result); });
    if (!start.job || start.job_has_ended)
        return finish_start(start, {});
    const auto script = start.gets_setup ? client_->script_facts() : ScriptFacts();
    std::optional<CommentPart> part;
    if (!script || has_step_function(*script)) {
        auto made = part_for_steps(*start.job, result.sluid, result.jobinfo, settings_, config_);
        if (!made)
            return fail_start(start, made.error(), {});
        part = std::move(*made);
    }
    const bool has_note = start.was_told_to_wait && start.job->integer("batch_flag") != 0;
    if (!part && !has_note && !AdminComment::of(*start.job).our_part)
        return finish_start(start, {});
    const auto written = [this, is_needed = part.has_value()](Prolog& told, const Result<>& done) {
        if (is_needed)
            set_fault("AdminComment", done);
        is_needed && !done ? fail_start(told, done.error(), {}) : finish_start(told, {});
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
    // Slurm would answer a failure with a requeue, even of a job that has been cancelled.
    answer_(start.notice.id, result || start.job_has_ended);
    holds_.leave(job_id);
    starts_.erase(job_id);
}

} // namespace sluarun::slurm
