#include "runner/supervisor/switch/waiting/waiting_calls.hpp"

namespace sluarun {
namespace {

// A fabric that has just come back gets this many calls, and then twice as many at each step.
constexpr std::size_t first_admitted = 2;
constexpr Duration ramp_step = std::chrono::milliseconds(500);

} // namespace

void WaitingCalls::set_obstacles(bool is_paused, bool has_outage) {
    if (is_paused && !is_paused_)
        paused_at_ = Clock::now();
    else if (is_paused_ && !is_paused)
        earlier_pauses_ += Clock::now() - paused_at_;
    is_paused_ = is_paused;
    has_outage_ = has_outage;
    for (const auto& [lane, id] : queue_)
        watch_patience(id);
    if (has_obstacle())
        ramp_.cancel();
    else
        ramp_.start({}, [this] { admit_some(first_admitted); });
}

bool WaitingCalls::admits(Id id) const {
    const auto found = calls_.find(id);
    const bool has_turn = found != calls_.end() && found->second.has_turn;
    return !is_paused_ && (has_turn || (!has_outage_ && !ramp_.pending()));
}

WaitingCalls::WaitingCall& WaitingCalls::begin_wait(Id id, Lane lane) {
    interrupt(id);
    WaitingCall& call = calls_.try_emplace(id, loop_, unpaused_time()).first->second;
    call.lane = lane;
    call.began = Clock::now();
    call.has_turn = false;
    return call;
}

void WaitingCalls::await_admission(Id id, Lane lane) {
    begin_wait(id, lane);
    queue_.emplace(lane, id);
    watch_patience(id);
    if (!has_obstacle() && !ramp_.pending())
        ramp_.start({}, [this] { admit_some(first_admitted); });
}

void WaitingCalls::await_delay(Id id, Lane lane, Duration delay) {
    WaitingCall& call = begin_wait(id, lane);
    call.delay = std::min(delay, patience_left(call));
    call.timer.start(call.delay, [this, id] { give_turn(id, false); });
    if (lane == Lane::setup)
        delayed_setups_.insert(id);
}

void WaitingCalls::hasten_a_setup(Duration least) {
    if (delayed_setups_.empty())
        return;
    const Id id = delayed_setups_.extract(delayed_setups_.begin()).value();
    WaitingCall& call = calls_.at(id);
    call.timer.start(call.began + std::min(call.delay, least) - Clock::now(),
                     [this, id] { give_turn(id, false); });
}

bool WaitingCalls::awaits_admission(Id id) const {
    const auto found = calls_.find(id);
    return found != calls_.end() && queue_.contains({found->second.lane, id});
}

bool WaitingCalls::has_patience(Id id) const {
    const auto found = calls_.find(id);
    return (found == calls_.end() ? settings_.patience : patience_left(found->second)) >
           Duration::zero();
}

void WaitingCalls::interrupt(Id id) {
    if (const auto found = calls_.find(id); found != calls_.end()) {
        found->second.timer.cancel();
        queue_.erase({found->second.lane, id});
        delayed_setups_.erase(id);
    }
}

void WaitingCalls::forget(Id id) {
    interrupt(id);
    calls_.erase(id);
}

Duration WaitingCalls::unpaused_time() const {
    return (is_paused_ ? paused_at_ : Clock::now()).time_since_epoch() - earlier_pauses_;
}

Duration WaitingCalls::patience_left(const WaitingCall& call) const {
    return call.first_waited + settings_.patience - unpaused_time();
}

void WaitingCalls::watch_patience(Id id) {
    WaitingCall& call = calls_.at(id);
    if (has_outage_ && !is_paused_)
        call.timer.start(patience_left(call), [this, id] { give_turn(id, true); });
    else
        call.timer.cancel();
}

void WaitingCalls::give_turn(Id id, bool passes_outage) {
    interrupt(id);
    calls_.at(id).has_turn = passes_outage;
    on_turn(id);
}

void WaitingCalls::admit_some(std::size_t count) {
    if (queue_.empty())
        return;
    if (count < settings_.max_calls)
        ramp_.start(ramp_step, [this, count] { admit_some(2 * count); });
    else // From here on the slots set the pace.
        count = queue_.size();
    for (; count > 0 && !queue_.empty() && !has_obstacle(); --count)
        give_turn(queue_.begin()->second, true);
}

} // namespace sluarun
