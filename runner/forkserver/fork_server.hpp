// Forks children from a prepared Lua state when told to, and sweeps up after them.
#pragma once

#include "protocol/posix/io.hpp"
#include "runner/forkserver/messages.hpp"
#include "runner/lua/interpreter.hpp"

namespace sluarun::forkserver {

class ForkServer {
public:
    explicit ForkServer(const Configure& configuration);

    /// Returns once the supervisor has gone, or a signal has asked for it, and nothing is left.
    void serve();

private:
    void wait_for_work() const;
    void read_signals();
    void read_orders();
    void preload(ScriptId script, const Descriptor& source);
    void spawn(Spawn order);
    void tell(const News& news) const;
    void wind_down();

    Configure configuration_;
    lua::Interpreter interpreter_;
    Sweeper sweeper_;
    Descriptor signals_;
    ScriptId script_ = 0;
    bool winding_down_ = false;
};

} // namespace sluarun::forkserver
