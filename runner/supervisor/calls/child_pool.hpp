// Keeps a few children forked ahead of need, and hands each out once.
#pragma once

#include "runner/supervisor/calls/child.hpp"

#include <unordered_map>
#include <unordered_set>

namespace sluarun {

class ChildPool final : ForkServerLink::Listener {
public:
    /// `available` is called when `take` may succeed again.
    ChildPool(Loop& loop, const Settings& settings, Log& log, ForkServerOrigin origin,
              Callback available);

    ForkServerLink& link() { return link_; }

    /// Null if none is ready. The child is the caller's to use until `release`.
    Child* take();
    void release(Child& child);

    /// Says how many calls are waiting for a child.
    void demand(std::size_t waiting);

    /// Why children are not arriving; empty if no cause is known.
    const std::string& problem() const { return problem_; }

private:
    void fork_server_started() override;
    void spawn_failed(std::string cause) override;
    void heard(const forkserver::News& news, std::vector<Descriptor> descriptors) override;
    void fork_server_died() override;
    void fork_server_swept() override;

    void welcome(forkserver::Ready identity, std::vector<Descriptor> descriptors);
    std::size_t wanted() const;
    void spawn_up_to(std::size_t count);
    void tidy_soon();

    Loop& loop_;
    const Settings& settings_;
    Log& log_;
    Callback available_;
    ForkServerLink link_;

    std::unordered_map<ChildId, std::unique_ptr<Child>> children_;
    std::deque<Child*> ready_;
    std::unordered_set<ChildId> ordered_;
    std::vector<ChildId> released_;
    ChildId last_id_ = 0;
    std::size_t waiting_ = 0;
    std::string problem_;
    Timer tidy_;
    Timer back_off_;
    Timer silence_;
};

} // namespace sluarun
