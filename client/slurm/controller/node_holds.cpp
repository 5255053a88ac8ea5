#include "client/slurm/controller/node_holds.hpp"

#include <algorithm>

namespace sluarun::slurm {

void NodeHolds::set_journal(JournalState state) {
    journal_ = state;
    if (state == JournalState::known)
        journal_known_at_ = next_turn();
    reconsider(std::exchange(awaiting_journal_, {}));
}

bool NodeHolds::arrive(Arrival job) {
    const Arrival& arrived = waiting_[job.job_id] = std::move(job);
    return may_go(arrived);
}

/// Takes the job off the list if it may go or is refused, and otherwise leaves it with one hold.
bool NodeHolds::may_go(const Arrival& job) {
    const std::uint32_t job_id = job.job_id;
    if (journal_ == JournalState::awaited ||
        (journal_ == JournalState::unavailable && job.gets_setup)) {
        awaiting_journal_.push_back(job_id);
        return false;
    }
    std::set<Turn> in_the_way;
    for (const std::string& node : holds_.empty() ? NodeNames() : node_names(job.nodes))
        if (const auto found = on_node_.find(node); found != on_node_.end())
            in_the_way.insert(found->second.begin(), found->second.end());

    const Turn arrival = std::max(job.turn, journal_known_at_);
    Hold* awaited = nullptr;
    for (const Turn since : in_the_way) {
        Hold& hold = holds_.at(since);
        if (hold.failed_at > arrival && !hold.is_retried) {
            decisions_.refused.emplace_back(job_id, hold.run);
            waiting_.erase(job_id);
            return false;
        }
        if (hold.failed_at && !std::exchange(hold.is_retried, true))
            decisions_.retries.push_back(hold.run);
        const bool concerns_it =
            hold.scope == Scope::every_job || (hold.scope == Scope::setups && job.gets_setup);
        if (hold.failed_at || (since < arrival && concerns_it))
            awaited = &hold;
    }
    if (awaited)
        awaited->waiters.push_back(job_id);
    else
        waiting_.erase(job_id);
    return awaited == nullptr;
}

void NodeHolds::reconsider(const std::vector<std::uint32_t>& jobs) {
    for (const std::uint32_t job_id : jobs)
        if (const auto job = waiting_.find(job_id); job != waiting_.end() && may_go(job->second))
            decisions_.admitted.push_back(job_id);
}

NodeHolds::Turn NodeHolds::add(const RunSummary& run) {
    const Turn since = next_turn();
    const Hold& hold = holds_[since] = {run, node_names(run.nodes)};
    for (const std::string& node : hold.nodes)
        on_node_[node].insert(since);
    return since;
}

NodeHolds::Turn NodeHolds::hold_for_end(std::uint32_t job_id, const std::string& nodes) {
    return of_end_[job_id] = add({.job_id = job_id, .nodes = nodes});
}

void NodeHolds::set_scope(Turn hold, Scope scope) {
    holds_.at(hold).scope = scope;
    reconsider(std::exchange(holds_.at(hold).waiters, {}));
}

void NodeHolds::let_jobs_pass_end_of(std::uint32_t job_id) {
    if (const auto end = of_end_.find(job_id); end != of_end_.end())
        set_scope(end->second, Scope::nobody);
}

void NodeHolds::release(Turn hold) {
    Hold released = std::move(holds_.extract(hold).mapped());
    if (const auto end = of_end_.find(released.run.job_id);
        end != of_end_.end() && end->second == hold)
        of_end_.erase(end);
    for (std::string& node : released.nodes) {
        on_node_[node].erase(hold);
        if (on_node_[node].empty())
            on_node_.erase(node);
        if (released.failed_at)
            decisions_.mended_nodes.push_back(node);
        decisions_.released_nodes.push_back(std::move(node));
    }
    reconsider(released.waiters);
}

NodeHolds::Hold* NodeHolds::hold_of(RunKey key) {
    const auto found = of_run_.find(key);
    return found == of_run_.end() ? nullptr : &holds_.at(found->second);
}

void NodeHolds::release_run(RunKey key) {
    if (const auto entry = of_run_.extract(key))
        release(entry.mapped());
}

/// Returns the run's hold, if it has one now.
NodeHolds::Hold* NodeHolds::update(const RunSummary& run) {
    const RunKey key(run.job_id, run.sluid);
    const bool failed = run.state == RunState::failed;
    if (run.state <= RunState::up || run.setup_raised || (failed && !drain_on_failure_)) {
        release_run(key);
        return nullptr;
    }
    if (!of_run_.contains(key)) {
        // Only an epilog can say that a teardown does not block.
        const auto end = of_end_.find(run.job_id);
        if (!failed && end != of_end_.end() && holds_.at(end->second).scope != Scope::every_job)
            return nullptr;
        of_run_[key] = add(run);
    }
    Hold* hold = hold_of(key);
    hold->is_retried = hold->failed_at && !failed;
    if (failed) {
        hold->run = run;
        hold->failed_at = next_turn();
        reconsider(std::exchange(hold->waiters, {}));
    }
    return hold;
}

void NodeHolds::runs_known(const std::vector<RunSummary>& runs) {
    journal_ = JournalState::awaited;
    std::map<RunKey, Turn> gone = of_run_;
    for (const RunSummary& run : runs) {
        gone.erase({run.job_id, run.sluid});
        update(run);
    }
    for (const auto& [key, hold] : gone)
        release_run(key);
}

void NodeHolds::run_changed(const RunSummary& run) {
    if (const Hold* hold = update(run); hold && run.state == RunState::failed)
        std::ranges::copy(hold->nodes, std::back_inserter(decisions_.failed_nodes));
}

void NodeHolds::run_closed(Sluid sluid, std::uint32_t job_id) {
    release_run({job_id, sluid});
    release_run({job_id, Sluid::none});
}

void NodeHolds::teardown_failed(RunSummary run, Turn asked) {
    run.state = RunState::failed;
    if (const Hold* hold = hold_of({run.job_id, run.sluid}); !hold || !(hold->failed_at > asked))
        run_changed(run);
}

const RunSummary* NodeHolds::failure_on(const std::string& node) const {
    if (const auto found = on_node_.find(node); found != on_node_.end())
        for (const Turn since : found->second)
            if (const Hold& hold = holds_.at(since); hold.failed_at)
                return &hold.run;
    return nullptr;
}

const RunSummary* NodeHolds::failure_on_any(std::string_view nodes) const {
    for (const std::string& node : of_run_.empty() ? NodeNames() : node_names(nodes))
        if (const RunSummary* failure = failure_on(node))
            return failure;
    return nullptr;
}

} // namespace sluarun::slurm
