// The script on a node, where each step has a supervisor of its own and there is no journal. They
// all keep the last good version in one file.
#pragma once

#include "client/client.hpp"
#include "client/slurm/shared/daemon.hpp"

namespace sluarun::slurm {

/// Returns once it is connected.
Result<std::unique_ptr<Client>> open_node_client(const SlurmConfig& config,
                                                 const Settings& settings);

/// Starts a supervisor to ask, if the node has a script. That also keeps the script if it is good.
Result<bool> node_has_step_function(const SlurmConfig& config, const Settings& settings);

} // namespace sluarun::slurm
