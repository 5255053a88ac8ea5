// Whoever waits for the answer to one request.
#pragma once

#include "protocol/messages/messages.hpp"
#include "runner/supervisor/calls/call_observer.hpp"
#include "runner/supervisor/io/loop.hpp"

#include <functional>
#include <memory>

namespace sluarun {

class Requester : public CallObserver {
public:
    /// Says which run the request was matched to.
    virtual void matched(Sluid sluid) = 0;

    virtual void waits(const CallWait& /*wait*/) {}

    /// Called exactly once.
    virtual void answer(Reply::Body body) = 0;

    /// Nobody will hear its answer.
    virtual bool has_left() const { return false; }

    /// The copy keeps it alive while it is answered.
    // NOLINTNEXTLINE(performance-unnecessary-value-param)
    static void cancel(std::shared_ptr<Requester> requester) {
        if (const auto on_cancel = std::exchange(requester->on_cancel, nullptr))
            on_cancel();
    }

    /// Tells requests of different connections apart.
    std::uint64_t origin = 0;

    /// Never later than its arrival.
    RequestTime made_at = Clock::now().time_since_epoch();
    Duration waited{}; // See request::StartJob.

    /// Set by whoever works on the request.
    std::function<void()> on_cancel;
};

using RequesterPointer = std::shared_ptr<Requester>;

} // namespace sluarun
