// Keeps Slurm's nodes in line with a DrainBook, on a thread of its own.
#pragma once

#include "client/slurm/drain_book.hpp"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace sluarun::slurm {

class NodeKeeper {
public:
    NodeKeeper();
    ~NodeKeeper();

    /// Never waits for Slurm, so it may be used under the controller's locks.
    void edit(const std::function<void(DrainBook&)>& change);

    /// Calls `done` once `nodes` are as the edits so far want them, or Slurm has refused that.
    /// `done` must not block.
    void when_settled(NodeNames nodes, std::function<void()> done);

    /// No change to a node begins after this. Returns at once.
    void stop();

private:
    struct Waiter {
        DrainBook::Revision revision;
        NodeNames nodes;
        std::function<void()> done;
    };

    void keep();

    /// Says how soon to look again even if nothing is edited.
    std::optional<Duration> make_round(std::unique_lock<std::mutex>& lock);

    std::mutex mutex_;
    std::condition_variable wake_;
    DrainBook book_;
    DrainBook::Revision planned_ = 0;
    std::vector<Waiter> waiters_;
    Duration while_unsettled_{};
    bool has_new_waiter_ = false;
    bool stopped_ = false;
    std::thread thread_;
};

} // namespace sluarun::slurm
