#include "client/slurm/drain_book.hpp"

#include "protocol/hostlist.hpp"

namespace sluarun::slurm {

NodeNames node_names(std::string_view expression) {
    auto names = expand_hostlist(expression);
    return names ? std::move(*names) : NodeNames();
}

void DrainBook::hold(std::uint32_t job_id, NodeNames nodes) {
    ++revision_;
    for (const std::string& node : nodes)
        claimed_[node] = revision_;
    holds_[job_id] = std::move(nodes);
}

void DrainBook::release(std::uint32_t job_id) {
    revision_ += holds_.erase(job_id);
}

void DrainBook::teardown_failed(const RunSummary& run) {
    note_failure(run, true);
}

void DrainBook::runs_known(const std::vector<RunSummary>& runs) {
    // What had failed before this book was opened was marked then.
    const bool reconnected = runs_.has_value();
    runs_.emplace();
    for (const RunSummary& run : runs) {
        const RunKey key(run.job_id, run.sluid);
        runs_->emplace(key, run);
        if (run.state == RunState::failed && !failures_.contains(key))
            note_failure(run, reconnected);
    }
    ++revision_;
}

void DrainBook::run_changed(const RunSummary& run) {
    if (runs_)
        runs_->insert_or_assign({run.job_id, run.sluid}, run);
    if (run.state == RunState::failed)
        note_failure(run, true);
    if (awaited_jobs_.contains(run.job_id))
        ++revision_;
}

void DrainBook::run_closed(Sluid sluid, std::uint32_t job_id) {
    if (runs_)
        runs_->erase({job_id, sluid});
    if (awaited_jobs_.contains(job_id))
        ++revision_;
}

void DrainBook::bad_nodes(const std::vector<BadNode>& nodes) {
    if (!bad_nodes_ || !bad_nodes_->empty() || !nodes.empty())
        ++revision_;
    bad_nodes_.emplace();
    for (const BadNode& node : nodes)
        bad_nodes_->emplace(node.name, inventory_reason(node.reason));
}

void DrainBook::note_failure(const RunSummary& run, bool is_news) {
    if (!drain_on_failure_)
        return;
    Failure& failure = failures_[{run.job_id, run.sluid}];
    failure.reason = teardown_reason(run.job_id, run.message);
    failure.nodes = node_names(run.nodes);
    if (is_news)
        failure.unmarked.insert(failure.nodes.begin(), failure.nodes.end());
    ++revision_;
}

std::vector<const RunSummary*> DrainBook::open_runs_of(std::uint32_t job_id) const {
    std::vector<const RunSummary*> found;
    for (auto run = runs_->lower_bound({job_id, Sluid::none});
         run != runs_->end() && run->second.job_id == job_id; ++run)
        found.push_back(&run->second);
    return found;
}

} // namespace sluarun::slurm
