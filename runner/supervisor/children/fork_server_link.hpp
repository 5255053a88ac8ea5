// Starts the fork server, talks to it, and after its death sweeps up and starts another.
#pragma once

#include "protocol/settings/settings.hpp"
#include "runner/supervisor/calls/script.hpp"
#include "runner/supervisor/log/log.hpp"
#include "runner/system/packet.hpp"

#include <deque>

namespace sluarun {

/// What every fork server of this supervisor is started from.
struct ForkServerOrigin {
    Descriptor program; // Opened once, so that a package upgrade cannot mix two releases.
    std::uint64_t descriptor_limit = 0;
};

class ChildPool;

class ForkServerLink {
public:
    ForkServerLink(Loop& loop, const Settings& settings, Log& log, ForkServerOrigin origin,
                   ChildPool& pool);

    /// Children and their programs inherit `calls_lock`, if it is open.
    void start(Descriptor calls_lock);

    bool running() const { return control_.has_value(); }

    /// Ignored unless it is running.
    void order(const forkserver::Order& order);

    /// Children forked from now on have this script compiled.
    void preload(ScriptPointer script);

    /// No order takes a working fork server longer than this. One that is silent is found sooner.
    Duration patience() const;

    /// For one that has died or stopped answering.
    void replace(std::string_view reason);

    /// Ends it and all below it, for good.
    void shut_down(Callback done);

private:
    void launch();
    Result<pid_t> spawn(const Descriptor& control) const;
    void send_preload();
    void flush();
    void receive();
    void check_pulse();
    void replace_if_dead();
    void hang_up();
    void sweep();

    Loop& loop_;
    const Settings& settings_;
    Log& log_;
    ForkServerOrigin origin_;
    ChildPool& pool_;
    Descriptor calls_lock_;
    ScriptPointer preloaded_;

    pid_t pid_ = 0;
    std::optional<Watch> control_;
    std::deque<Packet> unsent_;
    Sweeper sweeper_;
    Timer timer_;

    // It is pinged only after an order, so that an idle node is left in peace.
    Timer pulse_;
    bool has_new_order_ = false;
    std::optional<int> silent_seconds_; // While a ping is unanswered.

    Clock::time_point launched_;
    Duration pause_{};
    Callback shut_down_;
};

} // namespace sluarun
