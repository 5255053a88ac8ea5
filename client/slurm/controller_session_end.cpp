// The half of Term that takes a job from its epilog to the release of its nodes.
#include "client/slurm/admin_comment.hpp"
#include "client/slurm/term.hpp"
#include "protocol/text.hpp"

namespace sluarun::slurm {
namespace {

JobRecord only_id(std::uint32_t job_id) {
    JobRecord job;
    job.set("job_id", job_id);
    return job;
}

/// Leaves out what the setup knew better: a completing job loses its nodes, and a requeued one
/// already shows its next run.
JobRecord for_teardown(JobRecord job) {
    for (const FieldId field :
         std::initializer_list<FieldId>{"nodes", "num_nodes", "num_cpus", "gres_detail_cnt",
                                        "restart_cnt", "sluid", "submit_time"})
        job.set(field, {});
    return as_scripts_see(std::move(job));
}

} // namespace

bool Term::job_ends(const JobNotice& notice) {
    const std::lock_guard lock(mutex_);
    const auto start = starts_.find(notice.job_id);
    const bool starting = start != starts_.end();
    if (starting)
        start->second.job_has_ended = true;

    CompletionMode mode =
        client_ ? client_->completion_mode(notice.job_id) : CompletionMode::block_nodes;
    if (owing_nothing_.erase(notice.job_id) > 0 || (starting && !client_))
        mode = CompletionMode::sync;
    // An epilog that is repeated during recovery takes over the hold of the last controller.
    if ((starting && start->second.with_client) || !site_.slurmctld.in_control())
        mode = CompletionMode::block_nodes;
    if (mode == CompletionMode::sync) {
        if (client_)
            client_->complete_job(only_id(notice.job_id), [](const CompleteResult&) {});
        return false;
    }

    const End end{notice, ++last_turn_, mode == CompletionMode::block_nodes};
    if (end.held) {
        const NodeNames nodes = node_names(notice.nodes);
        keeper_.edit([&](DrainBook& book) { book.hold(notice.job_id, nodes); });
        site_.slurmctld.drain(nodes, hold_reason(notice.job_id), site_.config.slurm_user);
    }
    untold_ends_.insert(end.turn);
    workers_.post([this, end] { tear_down(end); });
    return true;
}

void Term::tear_down(const End& end) {
    const std::uint32_t job_id = end.notice.job_id;
    const auto loaded = load_job(job_id, Detail::without, persistence());
    JobRecord job = loaded ? for_teardown(*loaded) : only_id(job_id);

    const std::lock_guard lock(mutex_);
    untold_ends_.erase(end.turn);
    end_told_.notify_all();
    if (over_)
        return;
    if (!client_)
        return finish_end(end, without_client(loaded));
    // The owner may have changed it, so it serves only while there is nothing better to go by.
    if (journal_known_)
        job.set("network", {});
    const auto finish = [this, end](const CompleteResult& result) { finish_end(end, result); };
    const CompletionMode mode = client_->complete_job(std::move(job), finish).mode;
    if (mode == CompletionMode::sync)
        finish({});
    else if (mode == CompletionMode::async)
        keeper_.edit([&](DrainBook& book) { book.release(job_id); });
}

/// A run that the job may have stays in the journal, and is torn down later as an orphan.
CompleteResult Term::without_client(const Result<JobRecord>& job) const {
    if (job && !job->has_network())
        return {};
    return {.code = slurm_error, .drain = true, .message = why_no_client_.message};
}

void Term::finish_end(const End& end, const CompleteResult& result) {
    const std::uint32_t job_id = end.notice.job_id;
    // A job that has shrunk was set up on more nodes than it has now.
    const std::string& nodes = result.nodes.empty() ? end.notice.nodes : result.nodes;
    keeper_.edit([&](DrainBook& book) {
        if (result.drain)
            book.teardown_failed({.sluid = result.sluid,
                                  .job_id = job_id,
                                  .nodes = nodes,
                                  .message = result.message});
        book.release(job_id);
    });
    const auto answer = [this, job_id, result] {
        workers_.post([this, job_id, result] {
            if (result.code != slurm_success)
                log(LogLevel::error,
                    formatted("switch teardown failed for JobId={}: {}", job_id, result.message));
            site_.slurmctld.answer_epilog(job_id);
        });
    };
    // Until it is answered, a restart repeats the epilog, and so no drain or release is lost.
    if (end.held || result.drain)
        keeper_.when_settled(node_names(result.drain ? nodes : end.notice.nodes), answer);
    else
        answer();
}

} // namespace sluarun::slurm
