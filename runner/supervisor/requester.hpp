// Whoever waits for the answer to one request.
#pragma once

#include "runner/supervisor/calls/audience.hpp"

#include <functional>
#include <memory>

namespace sluarun {

class Requester : public Audience {
public:
    /// Says which run the request was matched to.
    virtual void matched(Sluid sluid) = 0;

    /// Called exactly once.
    virtual void answer(Reply::Body body) = 0;

    /// Tells requests of different connections apart.
    std::uint64_t origin = 0;

    /// Set by whoever works on the request.
    std::function<void()> on_cancel;
};

using RequesterPointer = std::shared_ptr<Requester>;

} // namespace sluarun
