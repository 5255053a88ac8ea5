// The part of ControllerSession that takes a job from its epilog to the release of its nodes.
#include "client/slurm/controller/controller_session.hpp"
#include "client/slurm/shared/requests.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/job_end.hpp"
#include "protocol/kinds/switch/managed_jobs.hpp"

namespace sluarun::slurm {
namespace {

using Scope = NodeHolds::Scope;

} // namespace

bool ControllerSession::job_ends(const JobNotice& notice) {
    const std::lock_guard lock(mutex_);
    Epilog end{notice};
    if (const auto found = starts_.find(notice.job_id); found != starts_.end()) {
        Prolog& start = found->second;
        start.job_has_ended = true;
        end.during_setup = start.gets_setup && start.has_left_queue;
        if (!end.during_setup)
            finish_start(start, {});
    }
    const bool awaits_journal = holds_.journal() == JournalState::awaited;
    const CompletionMode mode = awaits_journal ? CompletionMode::block_nodes : mode_of(end);
    if (mode == CompletionMode::sync)
        return false;

    ending_jobs_.insert(notice.job_id);
    end.hold = holds_.hold_for_end(notice.job_id, notice.nodes);
    if (awaits_journal)
        ends_awaiting_journal_.push_back(end);
    else
        tear_down(end, mode);
    return true;
}

CompletionMode ControllerSession::mode_of(const Epilog& end) {
    if (has_seen_journal_ || end.during_setup)
        return client_->completion_mode(end.notice.job_id, end.during_setup);
    const bool may_have_run = started_without_journal_.erase(end.notice.job_id) == 0 &&
                              manages_partition(settings_, end.notice.partition);
    return may_have_run ? CompletionMode::block_nodes : CompletionMode::sync;
}

void ControllerSession::tear_down(const Epilog& end, CompletionMode mode) {
    if (mode == CompletionMode::sync)
        return finish_end(end, {});
    // The supervisor puts a teardown before a setup only if it hears of that teardown first.
    if (mode == CompletionMode::async)
        holds_.set_scope(end.hold, Scope::setups);
    reads_.ask([job_id = end.notice.job_id] { return load_job(job_id, Detail::whole); },
               guarded([this, end](const Result<JobRecord>& job) { request_teardown(end, job); }));
}

void ControllerSession::request_teardown(const Epilog& end, const Result<JobRecord>& job) {
    // The owner can change the network, so it serves only while there is nothing better to go by.
    if (!has_seen_journal_ && job && !manages_network(settings_, *job))
        return finish_end(end, {});
    if (!client_ || (!has_seen_journal_ && !job))
        return finish_end(
            end,
            {.code = slurm_error, .drain = settings_.drain_on_failure, .message = outage_->cause});

    JobRecord record = job ? as_scripts_see(without_stale_fields(*job)) : JobRecord();
    record.set("job_id", end.notice.job_id);
    const auto ended = [this, end](const CompleteResult& result) { finish_end(end, result); };
    const CompletionMode mode = client_->complete_job(std::move(record), guarded(ended)).mode;
    if (mode == CompletionMode::sync)
        finish_end(end, {});
    else if (mode == CompletionMode::async && !end.during_setup)
        holds_.set_scope(end.hold, Scope::nobody);
}

void ControllerSession::finish_end(const Epilog& end, const CompleteResult& result) {
    const std::uint32_t job_id = end.notice.job_id;
    // A job that has shrunk was set up on more nodes than it has now.
    const std::string& nodes = result.nodes.empty() ? end.notice.nodes : result.nodes;
    if (result.code != slurm_success)
        log(LogLevel::error,
            formatted("switch teardown failed for JobId={}: {}", job_id, result.message));
    if (result.drain)
        holds_.teardown_failed(
            {.sluid = result.sluid, .job_id = job_id, .nodes = nodes, .message = result.message},
            end.hold);
    holds_.release(end.hold);
    ending_jobs_.erase(ending_jobs_.find(job_id));
    act_on_holds();
    // Until it is answered, a restart repeats the epilog, and so no drain is lost.
    drainer_.when_drained(result.drain ? node_names(nodes) : NodeNames(),
                          [this, id = end.notice.id] { answer_(id, true); });
}

/// The journal's news say the same, unless the request never got there.
CompleteCallback ControllerSession::note_result_of(const RunSummary& run) {
    return guarded([this, run, asked = holds_.next_turn()](const CompleteResult& result) {
        if (result.code == slurm_success)
            return holds_.run_closed(run.sluid, run.job_id);
        RunSummary failed = run;
        failed.message = result.message;
        holds_.teardown_failed(std::move(failed), asked);
    });
}

void ControllerSession::retry(const RunSummary& run) {
    log(LogLevel::info, formatted("a job needs the nodes of JobId={}, so its failed teardown is "
                                  "run again",
                                  run.job_id));
    if (client_)
        client_->retry(run, note_result_of(run));
    else
        holds_.teardown_failed(run, holds_.next_turn());
}

} // namespace sluarun::slurm
