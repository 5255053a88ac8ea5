// Says when each call that waits is to be made: after its own delay, when a pause or an outage is
// over, or for a last time when its patience has run out.
#pragma once

#include "protocol/settings/settings.hpp"
#include "runner/supervisor/io/loop.hpp"

#include <map>
#include <set>

namespace sluarun {

class WaitingCalls {
public:
    /// The lower goes first.
    using Id = std::uint64_t;
    enum class Lane { teardown, setup };

    WaitingCalls(Loop& loop, const Settings& settings)
        : loop_(loop), settings_(settings), ramp_(loop) {}

    /// Ends each wait, and never from inside another member.
    std::function<void(Id)> on_turn;

    void set_obstacles(bool is_paused, bool has_outage);
    bool has_obstacle() const { return is_paused_ || has_outage_; }

    /// Whether the call may start now.
    bool admits(Id id) const;

    void await_admission(Id id, Lane lane);
    void await_delay(Id id, Lane lane, Duration delay);

    /// Shortens the delay of the oldest setup that has one, but not below `least`.
    void hasten_a_setup(Duration least);

    bool has_waited(Id id) const { return calls_.contains(id); }
    bool awaits_admission(Id id) const;

    /// False once it has waited for `patience`, not counting pauses.
    bool has_patience(Id id) const;

    /// A clock that stands still in a pause.
    Duration unpaused_time() const;

    /// Ends its wait without a turn. What it has used of its patience still counts.
    void interrupt(Id id);
    void forget(Id id);

private:
    struct WaitingCall {
        WaitingCall(Loop& loop, Duration now) : first_waited(now), timer(loop) {}

        Duration first_waited; // In `unpaused_time`.
        Lane lane = Lane::setup;
        Clock::time_point began; // This wait.
        Duration delay{};
        bool has_turn = false;
        Timer timer;
    };

    WaitingCall& begin_wait(Id id, Lane lane);

    Duration patience_left(const WaitingCall& call) const;
    void watch_patience(Id id);
    void give_turn(Id id, bool passes_outage);
    void admit_some(std::size_t count);

    Loop& loop_;
    const Settings& settings_;
    std::map<Id, WaitingCall> calls_;
    std::set<std::pair<Lane, Id>> queue_; // For admission.
    std::set<Id> delayed_setups_;
    Timer ramp_;

    bool has_outage_ = false;
    bool is_paused_ = false;
    Clock::time_point paused_at_;
    Duration earlier_pauses_{};
};

} // namespace sluarun
