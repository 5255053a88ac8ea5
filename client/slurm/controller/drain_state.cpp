#include "client/slurm/controller/drain_state.hpp"

#include <algorithm>

namespace sluarun::slurm {
namespace {

using Action = NodeChange::Action;

bool has_any(const std::set<std::string>& set, const NodeNames& nodes) {
    return std::ranges::any_of(nodes, [&](const std::string& node) { return set.contains(node); });
}

/// Slurm may keep a reason after an undrain. A later drain replaces the first of these, and would
/// not replace ours.
std::string reason_to_leave(const NodeState& node) {
    return std::string(!node.down || node.unresponsive ? not_responding
                                                       : "Went down while drained");
}

} // namespace

bool DrainState::follow(const NodeHolds::Decisions& decisions) {
    due_.insert(decisions.failed_nodes.begin(), decisions.failed_nodes.end());
    ours_.insert(decisions.mended_nodes.begin(), decisions.mended_nodes.end());
    return !decisions.failed_nodes.empty() || has_any(ours_, decisions.released_nodes);
}

bool DrainState::set_bad_nodes(const std::vector<BadNode>& nodes) {
    const bool was_clear = bad_nodes_ && bad_nodes_->empty();
    bad_nodes_.emplace();
    for (const BadNode& node : nodes) {
        bad_nodes_->emplace(node.name, inventory_reason(node.reason));
        ours_.insert(node.name);
    }
    return !was_clear || !nodes.empty();
}

bool DrainState::is_due_on(const NodeNames& nodes) const {
    return has_any(due_, nodes);
}

std::set<std::string> DrainState::missing_from(const std::vector<NodeState>& listed) const {
    std::set<std::string> missing = ours_;
    missing.insert(due_.begin(), due_.end());
    for (const NodeState& node : listed)
        missing.erase(node.name);
    return missing;
}

DrainPlan DrainState::plan(const std::vector<NodeState>& nodes, const NodeHolds& holds) {
    const std::set<std::string> due = std::exchange(due_, {});
    ours_.clear();
    DrainPlan plan;
    for (const NodeState& node : nodes)
        plan_for(node, holds, due.contains(node.name), plan);
    return plan;
}

void DrainState::plan_for(const NodeState& node, const NodeHolds& holds, bool is_due,
                          DrainPlan& plan) {
    const DrainCause cause = cause_of(node.reason);
    const bool is_ours =
        node.drained && (cause == DrainCause::teardown || cause == DrainCause::inventory);
    if (!is_ours && (node.drained || (node.down && cause == DrainCause::foreign)))
        return;

    const RunSummary* failure = is_due || is_ours ? holds.failure_on(node.name) : nullptr;
    const bool is_bad = bad_nodes_ && bad_nodes_->contains(node.name);
    const std::string wanted = failure  ? teardown_reason(failure->job_id, failure->message)
                               : is_bad ? bad_nodes_->at(node.name)
                                        : "";
    if (is_ours || !wanted.empty())
        ours_.insert(node.name);
    if (failure && !is_ours)
        due_.insert(node.name); // Until it has been seen drained.

    if (wanted.empty()) {
        const bool may_stand =
            cause == DrainCause::inventory
                ? !bad_nodes_
                : holds.journal() != NodeHolds::JournalState::known || holds.is_held(node.name);
        if (is_ours && !may_stand && node.pinned)
            plan.awaits_boot = true;
        else if (is_ours && !may_stand)
            plan.changes[{Action::undrain, reason_to_leave(node)}].push_back(node.name);
    } else if (is_ours && node.reason.starts_with(wanted)) {
        return;
    } else if (node.powering_up) {
        plan.awaits_boot = true;
    } else if (node.completing && !is_ours && !is_bad) {
        // Slurm ignores a failed Epilog on a drained node, which we would later return.
        plan.awaits_epilog = true;
    } else {
        plan.changes[{Action::drain, wanted}].push_back(node.name);
    }
}

} // namespace sluarun::slurm
