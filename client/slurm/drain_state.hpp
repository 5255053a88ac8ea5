// Which nodes a failure takes out of service, and what must change in Slurm to make it so. Pure.
//
// A drain is ours to undo only while it carries our reason. Each failed teardown drains its nodes
// once: if something clears the drain, NodeHolds still keeps them closed.
#pragma once

#include "client/slurm/drain_reason.hpp"
#include "client/slurm/node_holds.hpp"
#include "protocol/reconcile.hpp"

namespace sluarun::slurm {

/// A node as Slurm lists it.
struct NodeState {
    std::string name;
    std::string reason;
    bool drained = false;
    bool down = false;
    bool unresponsive = false;
    bool completing = false;
    bool powering_up = false; // For a job, which a drain would requeue.
    bool pinned = false;      // Slurm needs the drain for now, as for a reboot.
};

struct NodeChange {
    enum class Action { drain, undrain };

    Action action = Action::drain;
    std::string reason; // If empty, the node keeps the one it has.

    auto operator<=>(const NodeChange&) const = default;
};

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
