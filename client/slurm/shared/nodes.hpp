// Nodes as Slurm names and lists them, and the changes that we ask for.
#pragma once

#include "protocol/slurm/hostlist.hpp"

namespace sluarun::slurm {

using NodeNames = std::vector<std::string>;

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

} // namespace sluarun::slurm
