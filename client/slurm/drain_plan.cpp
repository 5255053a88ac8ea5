// The half of DrainBook that decides, node by node.
#include "client/slurm/drain_book.hpp"

namespace sluarun::slurm {

using Kind = DrainCause::Kind;
using Action = NodeChange::Action;

class DrainBook::Planner {
public:
    Planner(DrainBook& book, Revision seen) : book_(book), seen_(seen) {
        book_.awaited_jobs_.clear();
        std::erase_if(book_.failures_, [&](const auto& entry) { return is_over(entry.first); });
        for (auto& [key, failure] : book_.failures_) {
            book_.awaited_jobs_.insert(key.first);
            for (const std::string& node : failure.nodes)
                failures_on_[node].push_back(&failure);
        }
        for (const auto& [job_id, nodes] : book_.holds_)
            for (const std::string& node : nodes)
                holder_of_.emplace(node, job_id);
        plan_.watchful = !book_.holds_.empty();
    }

    DrainPlan plan(const std::vector<NodeState>& nodes) && {
        for (const NodeState& node : nodes)
            consider(node);
        book_.claimed_ = std::move(still_claimed_);
        return std::move(plan_);
    }

private:
    void consider(const NodeState& node) {
        const auto claim = book_.claimed_.find(node.name);
        const bool claimed = claim != book_.claimed_.end();
        if (claimed && claim->second > seen_) {
            still_claimed_.insert(*claim);
            plan_.unsettled.insert(node.name);
            return;
        }

        const DrainCause cause = DrainCause::of(node.reason);
        const bool ours = cause.kind != Kind::foreign && cause.kind != Kind::unstated;
        if (node.drained && (!ours || cause.kind == Kind::teardown))
            for (Failure* failure : failures_on_[node.name])
                failure->unmarked.erase(node.name);

        if (!node.drained)
            consider_draining(node, cause);
        else if (ours)
            consider_our_drain(node, cause, claimed);

        if (holder_of_.contains(node.name) || (claimed && cause.kind == Kind::hold))
            still_claimed_.emplace(node.name, seen_);
    }

    void consider_draining(const NodeState& node, DrainCause cause) {
        const bool foreign = cause.kind == Kind::foreign;
        const bool held = holder_of_.contains(node.name);
        // On a node that is in service, a reason is only a note.
        const std::string note = foreign ? std::string(between_notes) + node.reason : "";
        if (const auto fault = new_fault(node))
            change(node, Action::drain, foreign && node.down ? "" : *fault + note);
        else if (held && node.down) // It may come back at any moment.
            plan_.unsettled.insert(node.name);
        else if (held)
            change(node, Action::drain, hold_reason(holder_of_[node.name]) + note);
    }

    void consider_our_drain(const NodeState& node, DrainCause cause, bool claimed) {
        const bool failed = cause.kind == Kind::teardown;
        const bool inherited_hold = cause.kind == Kind::hold && !claimed;
        const std::vector<Failure*>& failures = failures_on_[node.name];

        if (failed && may_be_open(cause.job_id, node.name))
            return;
        if ((failed || inherited_hold) && !failures.empty())
            return mark(node, failures.front()->reason);
        if (const auto fault = new_fault(node))
            return mark(node, *fault);
        if (cause.kind == Kind::inventory && !book_.bad_nodes_)
            return;
        if (holder_of_.contains(node.name))
            return mark(node, hold_reason(holder_of_[node.name]));
        if (!inherited_hold || !may_be_open(cause.job_id, node.name))
            undrain(node);
    }

    void mark(const NodeState& node, const std::string& reason) {
        if (amounts_to(node.reason, reason))
            return;
        if (node.completing) // We might overwrite its Epilog's reason, and later undo that drain.
            plan_.unsettled.insert(node.name);
        else
            change(node, Action::drain, reason);
    }

    void undrain(const NodeState& node) {
        if (node.pinned)
            plan_.watchful = true;
        else if (node.completing) // Its Epilog may be draining it at this very moment.
            plan_.unsettled.insert(node.name);
        else // Slurm may keep the reason. A later drain replaces this one, and would not ours.
            change(node, Action::undrain,
                   std::string(node.down && !node.unresponsive ? "Went down while drained"
                                                               : not_responding));
    }

    void change(const NodeState& node, Action action, std::string reason) {
        plan_.changes[{action, std::move(reason)}].push_back(node.name);
        plan_.unsettled.insert(node.name);
    }

    /// The reason for a failure that the node has yet to be drained for, or for its being bad.
    std::optional<std::string> new_fault(const NodeState& node) {
        for (const Failure* failure : failures_on_[node.name])
            if (failure->unmarked.contains(node.name))
                return failure->reason;
        if (book_.bad_nodes_ && book_.bad_nodes_->contains(node.name))
            return book_.bad_nodes_->at(node.name);
        return std::nullopt;
    }

    bool is_over(RunKey key) const {
        if (!book_.runs_)
            return false;
        return key.second == Sluid::none ? book_.open_runs_of(key.first).empty()
                                         : !book_.runs_->contains(key);
    }

    /// Whether the job may have a run on the node that is a reason to keep it drained.
    bool may_be_open(std::uint32_t job_id, const std::string& node) {
        if (!book_.runs_)
            return true;
        book_.awaited_jobs_.insert(job_id);
        const auto [nodes, is_new] = nodes_of_job_.try_emplace(job_id);
        if (is_new)
            for (const RunSummary* run : book_.open_runs_of(job_id))
                if (run->state != RunState::failed || book_.drain_on_failure_)
                    for (std::string& name : node_names(run->nodes))
                        nodes->second.insert(std::move(name));
        return nodes->second.contains(node);
    }

    DrainBook& book_;
    Revision seen_;
    DrainPlan plan_;
    std::map<std::string, Revision> still_claimed_;
    std::map<std::string, std::uint32_t> holder_of_;
    std::map<std::string, std::vector<Failure*>> failures_on_;
    std::map<std::uint32_t, std::set<std::string>> nodes_of_job_;
};

DrainPlan DrainBook::plan(const std::vector<NodeState>& nodes, Revision seen) {
    return Planner(*this, seen).plan(nodes);
}

} // namespace sluarun::slurm
