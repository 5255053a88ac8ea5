// One resource on the controller, with its two Lua states. For the client's callbacks only.
#pragma once

#include "client/hres/caller.hpp"
#include "client/hres/controller.hpp"

#include <deque>

namespace sluarun::hres {

class Context : public std::enable_shared_from_this<Context> {
public:
    Context(std::shared_ptr<Caller> caller, Resource resource, MaintenanceHooks hooks);

    const Resource& resource() const { return resource_; }

    /// After a fatal verdict, nothing else may be called.
    void create(Done done);
    void disable_layers();

    /// In the shared state, one at a time, with revokes and epilogs first. If the child has
    /// gone, create-context is repeated, as it would be after a crash of slurmctld.
    void call_shared(Call call, Judged done);

    void call_apart(Call call, Judged done);

    /// Calls the maintenance function now, and then every cycle.
    void maintain();

    /// Ends the maintenance, and answers once the call in progress has been handed to the host.
    void stop_maintenance(std::function<void()> stopped);

    /// For an idle context.
    void destroy(Done done);

private:
    struct Waiting {
        Call call;
        Judged done;
        bool is_repeat = false;
    };

    void serve_next();
    void serve(Waiting next, const Verdict& creation);
    void maintained(const Verdict& verdict, const Outcome& outcome);

    std::shared_ptr<Caller> caller_;
    Resource resource_;
    MaintenanceHooks hooks_;

    ResidentId shared_;
    bool has_state_ = false; // Create-context has run to its end in the shared child.
    bool serving_ = false;
    std::deque<Waiting> urgent_;
    std::deque<Waiting> ordinary_;

    ResidentId maintainer_;
    bool maintaining_ = false;
    bool stopping_ = false;
    std::function<void()> stopped_;
};

} // namespace sluarun::hres
