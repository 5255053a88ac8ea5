// The part of RunTable that has calls wait out trouble, and failed teardowns heal.
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/owner_text.hpp"
#include "runner/supervisor/switch/runs/run_log.hpp"
#include "runner/supervisor/switch/runs/run_observer.hpp"
#include "runner/supervisor/switch/runs/run_table.hpp"
#include "runner/supervisor/switch/waiting/backoff.hpp"

#include <ranges>

namespace sluarun {
namespace {

using namespace std::chrono_literals;
using Lane = WaitingCalls::Lane;

constexpr Duration longest_delay = 30s;
constexpr Duration first_healing_after = 5s;

std::vector<RequesterPointer>& requesters_of(Run& run) {
    return is_setting_up(run.life.phase) ? run.starters : run.completers;
}

} // namespace

std::optional<Duration> RunTable::delay_asked_by(const Run& run, const Outcome& outcome) const {
    const bool asks = outcome.asks_for_later() ||
                      (run.life.phase == Phase::undoing && judge_teardown(outcome) == slurm_eagain);
    if (!asks || !waiting_.has_patience(run.serial))
        return std::nullopt;
    return backoff(first_delay, longest_delay, run.delays, run.stored.summary.sluid);
}

/// Finds out whether the outcome is a verdict, and then has it concluded. Meanwhile the run is as
/// if its call were still under way.
void RunTable::judge(Run& run, const Outcome& outcome, bool has_passed, Conclude conclude) {
    if (outcome.why_not_run == NotRun::withdrawn && waiting_.has_obstacle())
        return hold_back(run);
    run.asked_delay = delay_asked_by(run, outcome);
    run.must_wait = run.asked_delay.has_value();
    if (run.must_wait) {
        run.asked_reason = cause_of(outcome);
        run.asked_for_owner = words_for_owner(outcome);
    }
    const bool was_tried = outcome.ending != Ending::not_run && outcome.ending != Ending::cancelled;
    if (has_passed || !was_tried || run.must_wait || !waiting_.has_patience(run.serial))
        return (this->*conclude)(run, outcome);
    health_.judge_failure(Clock::now() - outcome.elapsed,
                          std::make_shared<RunObserver>(requesters_of(run)),
                          [this, &run, outcome, conclude](bool is_outage) {
                              run.must_wait = is_outage;
                              (this->*conclude)(run, outcome);
                          });
}

void RunTable::hold_back(Run& run) {
    run.asked_delay.reset();
    run.timer.cancel();
    if (run.life.phase == Phase::queued)
        return wait_out_trouble(run);
    if (run.life.phase == Phase::teardown)
        run.teardown_code = slurm_error;
    tell(run.serial, RunEvent::call_held_back);
}

void RunTable::wait_out_trouble(Run& run) {
    const Lane lane = is_setting_up(run.life.phase) ? Lane::setup : Lane::teardown;
    run.must_wait = false;
    if (run.asked_delay) {
        ++run.delays;
        waiting_.await_delay(run.serial, lane, *run.asked_delay);
    } else {
        waiting_.await_admission(run.serial, lane);
    }
    say_why_it_waits(run);
}

void RunTable::say_why_it_waits(Run& run) {
    CallWait wait{"calls start gradually after a pause or an outage"};
    if (run.asked_delay)
        wait = {run.asked_reason, owner_text("waiting for the job's network", run.asked_for_owner)};
    else if (pause_)
        wait = {owner_text("paused", pause_->reason),
                owner_text("waiting, since the administrators have paused network setups",
                           printable(pause_->reason))};
    else if (outage())
        wait = {"outage: " + outage()->reason,
                owner_text("waiting until the fabric is back", health_.words_for_owner())};
    if (!is_setting_up(run.life.phase) || wait.for_owner == run.told_owner)
        wait.for_owner.clear();
    else if (!wait.for_owner.empty())
        run.told_owner = wait.for_owner;

    run.stored.summary.is_waiting = true;
    run.stored.summary.message = wait.reason;
    recount(run);
    for (const RequesterPointer& requester : requesters_of(run))
        requester->waits(wait);
}

void RunTable::turn_came(Run& run) {
    run.queued_at = run.write_began = Clock::now();
    run.deadline = Clock::now() + settings_.queue_timeout;
    if (run.life.phase != Phase::queued)
        return tell(run.serial, RunEvent::turn_came);
    run.stored.summary.is_waiting = false;
    run.stored.summary.message.clear();
    recount(run);
    on_settled(run.stored.summary.job_id, std::nullopt);
}

void RunTable::set_pause(std::optional<Standstill> pause) {
    if (!pause && !pause_)
        return;
    pause_ = std::move(pause);
    obstacles_changed();
}

void RunTable::obstacles_changed() {
    waiting_.set_obstacles(pause_.has_value(), outage().has_value());
    dispatcher_.without_starting([this] {
        for (const RunSerial serial :
             std::vector(std::from_range, runs_ | std::views::keys | std::views::reverse))
            if (Run* run = find(serial))
                meet_obstacles(*run);
    });
}

void RunTable::meet_obstacles(Run& run) {
    const Phase phase = run.life.phase;
    if (!waiting_.has_obstacle()) {
        if (phase == Phase::failed && may_heal(run))
            tell(run.serial, RunEvent::timer_fired);
    } else if (waiting_.awaits_admission(run.serial)) {
        say_why_it_waits(run);
    } else if (phase == Phase::queued) {
        hold_back(run);
    } else if (phase == Phase::setup || phase == Phase::undoing || phase == Phase::teardown) {
        dispatcher_.withdraw(run.call, "held back");
    }
}

/// A script that goes by the job's id would undo the setup of its next run.
bool RunTable::may_heal(const Run& run) const {
    return settings_.auto_retry > 0s && !waiting_.has_obstacle() && !has_live_successor(run);
}

void RunTable::wait_to_heal(Run& run) {
    if (settings_.auto_retry == 0s)
        return run.timer.cancel();
    // Even the attempt that follows one which hung is to end within auto-retry of that one's start.
    const Duration spent = run.failed_teardowns > 0 ? Clock::now() - run.write_began : 0s;
    const Duration longest =
        std::max(settings_.auto_retry * 9 / 10 - spent, settings_.auto_retry / 10);
    const Duration delay =
        backoff(first_healing_after, longest, std::max(run.failed_teardowns, 1U) - 1,
                run.stored.summary.sluid);
    run.timer.start(delay, [this, &run] {
        run.write_began = Clock::now();
        may_heal(run) ? tell(run.serial, RunEvent::timer_fired) : wait_to_heal(run);
    });
}

void RunTable::follow_settings() {
    for (auto& [serial, run] : runs_)
        if (run.life.phase == Phase::failed)
            wait_to_heal(run);
}

} // namespace sluarun
