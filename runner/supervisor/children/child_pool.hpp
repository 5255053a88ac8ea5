// Keeps a few children forked ahead of need, and hands each out once.
#pragma once

#include "runner/supervisor/children/child_link.hpp"

#include <unordered_map>
#include <unordered_set>

namespace sluarun {

class ChildPool final : public ChildSupply {
public:
    ChildPool(Loop& loop, const Settings& settings, Log& log, ForkServerOrigin origin);

    ForkServerLink& link() { return link_; }

    CallProcess* take() override;
    void release(CallProcess& child) override;
    void demand(std::size_t waiting) override;
    const std::string& problem() const override { return problem_; }

    // For the link.
    void fork_server_started();
    void spawn_failed(std::string cause);
    void heard(const forkserver::News& news, std::vector<Descriptor> descriptors);
    void fork_server_died();  // Its children are about to be killed.
    void fork_server_swept(); // They are gone.

private:
    void welcome(forkserver::Ready identity, std::vector<Descriptor> descriptors);
    std::size_t wanted() const;
    void spawn_up_to(std::size_t count);
    void tidy_soon();
    void watch_orders();

    Loop& loop_;
    const Settings& settings_;
    Log& log_;
    ForkServerLink link_;

    std::unordered_map<ChildId, std::unique_ptr<ChildLink>> children_;
    std::deque<ChildLink*> ready_;
    std::unordered_set<ChildId> ordered_;
    std::vector<ChildId> released_;
    std::uint64_t spawned_ = 0;
    std::size_t waiting_ = 0;
    std::string problem_;
    Timer tidy_;
    Timer back_off_;
    Timer silence_;
};

} // namespace sluarun
