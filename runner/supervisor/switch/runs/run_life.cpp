#include "runner/supervisor/switch/runs/run_life.hpp"

#include "protocol/kinds/switch/job_end.hpp"

namespace sluarun {
namespace {

using Actions = std::vector<RunAction>;
using enum RunAction;
using enum RunEvent;

// A teardown that keeps taking the runner down with it must fail in the end.
constexpr std::uint32_t max_losses = 3;

Actions enter(RunLife& life, Phase phase, Actions actions) {
    life.phase = phase;
    return actions;
}

Actions close(RunLife& life) {
    return enter(life, Phase::closed, {answer_start, answer_complete, retire});
}

Actions begin_teardown(RunLife& life, Actions actions) {
    life = {
        .end_requested = true, .raised = life.raised, .held = life.held, .leftover = life.leftover};
    return enter(life, Phase::recording_teardown, std::move(actions));
}

Actions attempt_teardown(RunLife& life, const Circumstances& circumstances, Actions actions) {
    // Given nil, a script may go by the job's id, and so undo the later run's setup.
    if (life.raised && circumstances.has_live_successor)
        return enter(life, Phase::postponed, {report_postponing, answer_complete});
    ++life.attempt;
    return enter(life, Phase::teardown, std::move(actions));
}

/// The host hears how the setup went before any teardown begins.
Actions after_setup(RunLife& life, Phase next) {
    if (life.end_requested)
        return begin_teardown(life, {answer_start, record});
    if (next == Phase::abandoned)
        return enter(life, next, {note, answer_start, wait_for_host});
    return enter(life, next, {answer_start});
}

/// The journal keeps saying that the teardown is under way, so a restart takes it up again.
Actions give_up_for_now(RunLife& life) {
    life.cancelled = true;
    return enter(life, Phase::failed, {answer_complete, wait_to_heal});
}

Actions attempt_setup(RunLife& life) {
    ++life.attempt;
    return enter(life, Phase::setup, {run_setup});
}

Actions give_setup_up(RunLife& life) {
    if (life.leftover == Leftover::none)
        return enter(life, Phase::erasing, {erase});
    const bool is_stopped = life.end_requested || life.cancelled;
    life.raised =
        life.leftover == Leftover::raised || (life.leftover == Leftover::unfinished && !is_stopped);
    return after_setup(life, Phase::abandoned);
}

bool is_setup_wanted(const RunLife& life, const Circumstances& circumstances) {
    return !life.end_requested && !life.cancelled && circumstances.is_wanted;
}

Actions after_failed_attempt(RunLife& life, bool must_wait, const Circumstances& circumstances) {
    if (must_wait && is_setup_wanted(life, circumstances))
        return enter(life, Phase::setup_wait, {wait_out_trouble});
    return give_setup_up(life);
}

Actions during_setup(RunLife& life, RunEvent event, const Circumstances& circumstances) {
    switch (event) {
    case start_cancelled:
        life.cancelled = true;
        return {stop_call};
    case start_withdrawn:
        return {drop_call};
    case call_held_back:
        --life.attempt;
        return after_failed_attempt(life, true, circumstances);
    case setup_gave_jobinfo:
        life.cancelled = false;
        life.leftover = Leftover::none;
        return enter(life, Phase::recording_jobinfo, {record});
    case setup_declined:
        life.leftover = Leftover::none;
        return enter(life, Phase::erasing, {erase});
    case setup_left_nothing:
        life.leftover = circumstances.must_wait ? Leftover::unfinished : life.leftover;
        break;
    case setup_raised:
        life.leftover = Leftover::raised;
        break;
    case setup_left_unknown:
        life.leftover = Leftover::unknown;
        break;
    default:
        return {};
    }
    return after_failed_attempt(life, circumstances.must_wait, circumstances);
}

Actions during_undoing(RunLife& life, RunEvent event, const Circumstances& circumstances) {
    switch (event) {
    case start_cancelled:
        life.cancelled = true;
        return {stop_call};
    case teardown_succeeded:
        life.leftover = Leftover::none;
        return is_setup_wanted(life, circumstances) ? attempt_setup(life) : give_setup_up(life);
    case call_held_back:
        return after_failed_attempt(life, true, circumstances);
    case teardown_asked_again:
    case teardown_failed:
    case teardown_lost:
    case teardown_stopped:
        return after_failed_attempt(life, circumstances.must_wait, circumstances);
    default:
        return {};
    }
}

Actions before_teardown(RunLife& life, RunEvent event, const Circumstances& circumstances) {
    const bool is_called_off = event == start_cancelled || event == start_withdrawn;
    switch (life.phase) {
    case Phase::queued:
        if (event == turn_came)
            return enter(life, Phase::recording_start, {record});
        if (event == end_requested || is_called_off)
            return close(life);
        break;
    case Phase::recording_start:
        if (event == recorded)
            return attempt_setup(life);
        if (event == record_failed || is_called_off)
            return enter(life, Phase::erasing, {erase});
        break;
    case Phase::setup:
        return during_setup(life, event, circumstances);
    case Phase::setup_wait:
        life.cancelled = event == start_cancelled;
        if (event == end_requested || is_called_off)
            return give_setup_up(life);
        if (event == turn_came)
            return life.leftover >= Leftover::raised ? enter(life, Phase::undoing, {run_teardown})
                                                     : attempt_setup(life);
        break;
    case Phase::undoing:
        return during_undoing(life, event, circumstances);
    default:
        life.unwanted = event == recorded && !circumstances.is_wanted;
        if (event == recorded || event == record_failed)
            return after_setup(life,
                               event == recorded && !life.unwanted ? Phase::up : Phase::abandoned);
    }
    return {};
}

Actions defer_teardown(RunLife& life) {
    if (life.raised) // Nobody is kept waiting for it.
        return enter(life, Phase::teardown_wait, {wait_out_trouble, answer_complete});
    return life.cancelled ? give_up_for_now(life)
                          : enter(life, Phase::teardown_wait, {wait_out_trouble});
}

Actions during_teardown(RunLife& life, RunEvent event, const Circumstances& circumstances) {
    switch (event) {
    case teardown_cancelled:
        life.cancelled = true;
        return {stop_call};
    case teardown_succeeded:
        return enter(life, Phase::erasing, {erase});
    case call_held_back:
        --life.attempt;
        return defer_teardown(life);
    case teardown_asked_again:
    case teardown_failed:
    case teardown_lost:
    case teardown_stopped:
        break;
    default:
        return {};
    }
    if (circumstances.must_wait)
        return defer_teardown(life);
    if (life.raised && circumstances.out_of_patience)
        return enter(life, Phase::erasing, {report_giving_up, erase});
    if (life.raised)
        return enter(life, Phase::retry_wait, {note, answer_complete, back_off});
    if (life.cancelled)
        return give_up_for_now(life);
    if (event == teardown_asked_again && may_retry(life, circumstances)) {
        ++life.retries_used;
        return enter(life, Phase::retry_wait, {note, wait_retry_interval});
    }
    if (event == teardown_stopped || (event == teardown_lost && ++life.losses < max_losses))
        return enter(life, Phase::retry_wait, {note, wait_briefly});
    return enter(life, Phase::failed, {note, answer_complete, wait_to_heal});
}

Actions at_rest(RunLife& life, RunEvent event, const Circumstances& circumstances) {
    if (event == forgotten)
        return enter(life, Phase::erasing, {erase});
    if (life.phase >= Phase::teardown_wait && life.phase <= Phase::postponed) {
        if (event == (life.phase == Phase::retry_wait ? timer_fired : turn_came) ||
            event == retry_requested || (event == end_requested && life.raised))
            return attempt_teardown(life, circumstances, {note, run_teardown});
        return event == teardown_cancelled ? give_up_for_now(life) : Actions{};
    }
    if (life.phase == Phase::up && event == start_withdrawn) {
        life.unwanted = true;
        return enter(life, Phase::abandoned, {note, wait_for_host});
    }
    if (life.unwanted && event == start_repeated) {
        life.unwanted = false;
        return enter(life, Phase::recording_jobinfo, {record});
    }
    const bool due =
        event == end_requested ||
        ((event == retry_requested || event == timer_fired) && life.phase != Phase::up);
    return due ? begin_teardown(life, {record}) : Actions{};
}

void note_end_request(RunLife& life, std::optional<bool> host_holds) {
    if (!host_holds)
        host_holds = holds_nodes({.during_setup = is_setting_up(life.phase)});
    if (life.phase == Phase::failed || (host_holds && life.held != true))
        life.held = host_holds;
    life.end_requested = true;
}

} // namespace

Actions advance(RunLife& life, RunEvent event, const Circumstances& circumstances) {
    if (event == end_requested)
        note_end_request(life, circumstances.host_holds);
    // A cancel ends only its own request, so the next one has the teardown made after all.
    if ((event == end_requested || event == retry_requested) && !is_setting_up(life.phase))
        life.cancelled = false;
    const bool journal_answered = event == recorded || event == record_failed;
    switch (life.phase) {
    case Phase::queued:
    case Phase::recording_start:
    case Phase::setup:
    case Phase::setup_wait:
    case Phase::undoing:
    case Phase::recording_jobinfo:
        return before_teardown(life, event, circumstances);
    case Phase::up:
    case Phase::abandoned:
    case Phase::teardown_wait:
    case Phase::retry_wait:
    case Phase::postponed:
    case Phase::failed:
        return at_rest(life, event, circumstances);
    case Phase::recording_teardown:
        life.cancelled = life.cancelled || event == teardown_cancelled;
        // A journal that cannot be written must not keep the fabric from being cleaned.
        if (journal_answered)
            return life.cancelled ? give_up_for_now(life)
                                  : attempt_teardown(life, circumstances, {run_teardown});
        break;
    case Phase::teardown:
        return during_teardown(life, event, circumstances);
    case Phase::erasing:
        if (journal_answered)
            return close(life);
        break;
    case Phase::closed:
        break;
    }
    return {};
}

bool is_held(const RunLife& life, const Circumstances& circumstances) {
    return life.held.value_or(*holds_nodes({false, life.raised, circumstances.script_blocks}));
}

bool may_retry(const RunLife& life, const Circumstances& circumstances) {
    return !life.cancelled && is_held(life, circumstances) &&
           life.retries_used < circumstances.retries;
}

RunLife recovered_life(const RunSummary& run) {
    if (run.state == RunState::up)
        return {.phase = Phase::up};
    return {.phase = run.state == RunState::failed ? Phase::failed : Phase::abandoned,
            .raised = run.setup_raised};
}

std::optional<RunState> public_state(Phase phase) {
    switch (phase) {
    case Phase::recording_start:
    case Phase::setup:
    case Phase::setup_wait:
    case Phase::undoing:
    case Phase::recording_jobinfo:
        return RunState::setting_up;
    case Phase::up:
        return RunState::up;
    case Phase::abandoned:
        return RunState::abandoned;
    case Phase::recording_teardown:
    case Phase::teardown:
    case Phase::teardown_wait:
        return RunState::tearing_down;
    case Phase::retry_wait:
    case Phase::postponed:
        return RunState::retry_wait;
    case Phase::failed:
        return RunState::failed;
    case Phase::queued:
    case Phase::erasing:
    case Phase::closed:
        break;
    }
    return std::nullopt;
}

} // namespace sluarun
