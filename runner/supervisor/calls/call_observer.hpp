// Whoever follows a call as it happens.
#pragma once

#include "protocol/calls/call.hpp"

namespace sluarun {

class CallObserver {
public:
    virtual ~CallObserver() = default;

    virtual bool watching() const = 0;
    virtual void show(Progress progress) = 0;

    /// It is behind with reading, so the call's output should wait.
    virtual bool congested() const = 0;
};

} // namespace sluarun
