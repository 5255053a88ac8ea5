// The node on which slurmd or slurmstepd has loaded us.
#pragma once

#include "protocol/result.hpp"

namespace sluarun::slurm {

std::string short_host_name();

/// Its name in Slurm.
std::string node_name();

/// A few tries, spread at random so that a job's nodes do not all come back at once.
bool persist_on_node(int failures);

/// A drain that the controller's plugin would undo gets this reason. Anyone else's keeps its own.
void drain_this_node(const std::string& reason);

} // namespace sluarun::slurm
