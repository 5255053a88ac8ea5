// Makes a failed Prolog or Epilog drain its node even while that is held.
//
// Slurm ignores such a failure on a drained node, and calls no later plugin after it. So the
// node stands between prep/script and the function that runs the site's scripts, and makes the
// drain itself before Slurm hears of the failure. A hold never replaces or undoes that drain.
#pragma once

namespace sluarun::slurm {

/// Before the daemon has run any script.
void watch_node_scripts();

/// For our own prolog and epilog on the node: logs, once, that a script has run unwatched.
void check_watch();

} // namespace sluarun::slurm
