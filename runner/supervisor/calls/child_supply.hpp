// What the dispatcher needs of the processes that run calls.
#pragma once

#include "runner/supervisor/calls/script.hpp"

#include <functional>

namespace sluarun {

/// Must answer exactly once, which it may do after the call has ended.
using Lender = std::function<void(const LeaseWish&, std::function<void(const LeaseAnswer&)>)>;

class CallProcess {
public:
    struct CallHandlers {
        std::function<void(const OutputRecord&)> output; // Kept until the next call.
        std::function<bool()> congested;

        /// `not_run` means that the child was found dead, and another may be tried. Unless the
        /// child is still `usable`, nothing that it started is left. Must not destroy the child.
        std::function<void(Outcome)> done;

        Lender lender; // Unset if the call may take no lease.
    };

    virtual bool usable() const = 0;
    virtual void call(forkserver::CallTask task, const Script& script, CallHandlers handlers) = 0;

    /// Kills the call in progress, unless it has already ended.
    virtual void stop(Ending ending, std::string message) = 0;

protected:
    ~CallProcess() = default;
};

class ChildSupply {
public:
    /// Null if none is ready. The child is the caller's to use until `release`.
    virtual CallProcess* take() = 0;
    virtual void release(CallProcess& child) = 0;

    /// Says how many calls are waiting for a child.
    virtual void demand(std::size_t waiting) = 0;

    /// Why children are not arriving; empty if no cause is known.
    virtual const std::string& problem() const = 0;

    /// Called when `take` may succeed again.
    std::function<void()> on_available = [] {};

protected:
    ~ChildSupply() = default;
};

} // namespace sluarun
