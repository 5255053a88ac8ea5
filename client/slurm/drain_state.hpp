// Which nodes we want out of service and why, and what must change in Slurm to make it so. Pure.
//
// A drain is ours to undo only while it carries our reason. Holds are enforced for as long as they
// last; a failure is marked once, so that an admin can overrule it by resuming the node.
#pragma once

#include "client/slurm/drain_reason.hpp"
#include "protocol/reconcile.hpp"
#include "protocol/run.hpp"

#include <map>
#include <set>

namespace sluarun::slurm {

using NodeNames = std::vector<std::string>;

/// Empty unless `expression` is a hostlist.
NodeNames node_names(std::string_view expression);

/// A node as Slurm lists it.
struct NodeState {
    std::string name;
    std::string reason;
    bool drained = false;
    bool down = false;
    bool unresponsive = false;
    bool completing = false;
    bool pinned = false; // Slurm needs the drain for now, as for a reboot.
};

struct NodeChange {
    enum class Action { drain, undrain };

    Action action = Action::drain;
    std::string reason; // If empty, the node keeps the one it has.

    auto operator<=>(const NodeChange&) const = default;
};

struct DrainPlan {
    std::map<NodeChange, NodeNames> changes;
    std::set<std::string> unsettled; // Nodes that a later plan has to see again.
    bool watchful = false;           // Something lasts that can go wrong without our being told.
};

class DrainBook {
public:
    /// Rises whenever a new plan is due.
    using Revision = std::uint64_t;

    void set_drain_on_failure(bool drains) { drain_on_failure_ = drains; }

    Revision revision() const { return revision_; }

    void hold(std::uint32_t job_id, NodeNames nodes);
    void release(std::uint32_t job_id);

    /// Stands while the run is open. Without a sluid: while any run of the job is.
    void teardown_failed(const RunSummary& run);

    // The journal's news.
    void runs_known(const std::vector<RunSummary>& runs);
    void run_changed(const RunSummary& run);
    void run_closed(Sluid sluid, std::uint32_t job_id);

    /// Replaces the previous report.
    void bad_nodes(const std::vector<BadNode>& nodes);

    /// `nodes` are all of Slurm's, listed after revision `seen`.
    DrainPlan plan(const std::vector<NodeState>& nodes, Revision seen);

private:
    using RunKey = std::pair<std::uint32_t, Sluid>;
    struct Failure {
        std::string reason;
        NodeNames nodes;
        std::set<std::string> unmarked; // Those of its nodes not yet seen drained for it.
    };
    class Planner;

    void note_failure(const RunSummary& run, bool is_news);
    std::vector<const RunSummary*> open_runs_of(std::uint32_t job_id) const;

    bool drain_on_failure_ = true;
    Revision revision_ = 1;
    std::map<std::uint32_t, NodeNames> holds_;
    std::map<std::string, Revision> claimed_; // Nodes that may still bear a hold from this book.
    std::map<RunKey, Failure> failures_;
    std::optional<std::map<RunKey, RunSummary>> runs_;
    std::optional<std::map<std::string, std::string>> bad_nodes_;

    // The jobs whose runs the last plan depended on. Other runs come and go without a new plan.
    std::set<std::uint32_t> awaited_jobs_;
};

} // namespace sluarun::slurm
