// Keeps Slurm's nodes in line with a DrainState, on a thread of its own.
#pragma once

#include "client/slurm/controller/drain_state.hpp"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace sluarun::slurm {

class NodeDrainer {
public:
    /// `mutex` guards `holds`, and must be held for every call but the destructor's.
    NodeDrainer(std::mutex& mutex, const NodeHolds& holds);

    /// After `stop`.
    ~NodeDrainer();

    void follow(const NodeHolds::Decisions& decisions);
    void set_bad_nodes(const std::vector<BadNode>& nodes);
    void look_again() { wake_if(true); }

    /// Calls `done`, with the mutex held, once no drain is due on `nodes` or a few seconds have
    /// passed. Slurm may keep a node from being drained until `done` has answered it.
    void when_drained(NodeNames nodes, std::function<void()> done);

    /// No change to a node begins after this.
    void stop();

private:
    struct DrainWaiter {
        NodeNames nodes;
        std::chrono::steady_clock::time_point deadline;
        std::function<void()> done;
    };

    void wake_if(bool plan_is_due);
    void keep();

    /// Says how soon to look again even if nothing happens.
    std::optional<Duration> make_round(std::unique_lock<std::mutex>& lock);

    std::mutex& mutex_;
    const NodeHolds& holds_;
    std::condition_variable wake_;
    DrainState state_;
    std::vector<DrainWaiter> waiters_;
    Duration between_epilog_checks_{};
    bool has_news_ = false;
    bool stopped_ = false;
    std::thread thread_;
};

} // namespace sluarun::slurm
