// The node on which slurmd or slurmstepd has loaded the SPANK plugin.
#pragma once

#include "client/slurm/shared/daemon.hpp"
#include "client/slurm/shared/requests.hpp"
#include "protocol/posix/random.hpp"

#include <algorithm>
#include <thread>

namespace sluarun::slurm {

/// Its name in Slurm.
std::string node_name();

std::filesystem::path spool_folder(const SlurmConfig& config);

/// `request` returns a Result. Its repeats are spread at random, so that a job's nodes do not all
/// come back at once.
template <typename Request>
auto repeated_until(std::chrono::steady_clock::time_point deadline, Request request) {
    using namespace std::chrono_literals;
    for (Duration pause = 200ms;; pause = std::min<Duration>(2 * pause, 3s)) {
        auto response = request();
        if (response || !response.error().retryable || std::chrono::steady_clock::now() > deadline)
            return response;
        std::this_thread::sleep_for(with_jitter(pause));
    }
}

/// A drain that the controller's plugin would undo gets this reason. Anyone else's keeps its own.
void drain_this_node(const std::string& reason);

} // namespace sluarun::slurm
