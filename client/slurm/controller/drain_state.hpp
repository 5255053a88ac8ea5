// Which nodes a failure takes out of service, and what must change in Slurm to make it so. Pure.
//
// A drain is ours to undo only while it carries our reason. Each failed teardown drains its nodes
// once: if something clears the drain, NodeHolds still keeps them closed.
#pragma once

#include "client/slurm/controller/node_holds.hpp"
#include "client/slurm/shared/drain_reason.hpp"
#include "protocol/kinds/switch/reconcile.hpp"

namespace sluarun::slurm {

struct DrainPlan {
    std::map<NodeChange, NodeNames> changes;
    bool awaits_epilog = false;
    bool awaits_boot = false;
};

class DrainState {
public:
    // Each says whether a new plan is due.
    bool follow(const NodeHolds::Decisions& decisions);
    bool set_bad_nodes(const std::vector<BadNode>& nodes);

    /// Whether a failed teardown has yet to drain any of these.
    bool is_due_on(const NodeNames& nodes) const;

    /// Those that the next plan must see, though `listed` lacks them.
    std::set<std::string> missing_from(const std::vector<NodeState>& listed) const;

    /// `nodes` are all of Slurm's.
    DrainPlan plan(const std::vector<NodeState>& nodes, const NodeHolds& holds);

private:
    void plan_for(const NodeState& node, const NodeHolds& holds, bool is_due, DrainPlan& plan);

    std::set<std::string> due_;
    std::set<std::string> ours_;                                  // That may have a drain of ours.
    std::optional<std::map<std::string, std::string>> bad_nodes_; // With their reasons.
};

} // namespace sluarun::slurm
