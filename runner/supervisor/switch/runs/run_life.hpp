// The life of one run, as a pure function: a state and an event in, a state and actions out.
#pragma once

#include "protocol/kinds/switch/run.hpp"

#include <vector>

namespace sluarun {

enum class Phase {
    /// Behind an older run of its job, teardowns on its nodes, a pause or an outage. Nothing is
    /// owed yet.
    queued,
    recording_start,
    setup,
    setup_wait, // To be repeated.
    undoing,    // The teardown of a setup that was cut off, before that is repeated.
    recording_jobinfo,
    up,
    abandoned,
    recording_teardown,
    teardown,
    teardown_wait,
    retry_wait,
    postponed, // The teardown after a setup that raised waits for a later run of its job to end.
    failed,
    erasing,
    closed,
};

inline bool is_setting_up(Phase phase) {
    return phase <= Phase::recording_jobinfo;
}

enum class RunEvent {
    turn_came,
    recorded, // The answer to `record` or `erase`.
    record_failed,
    setup_gave_jobinfo,
    call_held_back, // By a pause or an outage, before it started.
    setup_declined,
    setup_left_nothing,
    setup_left_unknown,
    setup_raised,
    start_cancelled,
    start_withdrawn, // No start has the run any more.
    start_repeated,
    end_requested,
    retry_requested,
    teardown_succeeded,
    teardown_asked_again,
    teardown_failed,
    teardown_lost,    // By the runner's fault, whether it ran or not.
    teardown_stopped, // By `stop_call`.
    teardown_cancelled,
    timer_fired,
    forgotten,
    last = forgotten,
};

enum class RunAction {
    record, // Write the run to the journal, and say when that is done.
    note,   // The same, where nothing need wait for it.
    erase,
    run_setup,
    run_teardown,
    wait_out_trouble,
    wait_to_heal,
    stop_call,
    drop_call, // Only if it has not started.
    wait_for_host,
    wait_retry_interval,
    wait_briefly,
    back_off,
    report_postponing,
    report_giving_up,
    answer_start,
    answer_complete,
    retire,
};

/// What its setups so far may have left on the fabric.
enum class Leftover {
    none,
    unfinished, // The script has returned, and its next attempt may go on from there.
    raised,
    unknown,
};

struct RunLife {
    Phase phase = Phase::queued;
    bool end_requested = false;
    bool cancelled = false;
    bool unwanted = false;    // Abandoned only because its starts were withdrawn.
    bool raised = false;      // See RunSummary::setup_raised.
    std::optional<bool> held; // Unset, the script's answer decides.
    Leftover leftover = Leftover::none;
    std::uint32_t attempt = 0;
    std::uint32_t retries_used = 0;
    std::uint32_t losses = 0;
};

struct Circumstances {
    std::uint32_t retries = 0;
    bool script_blocks = false;
    std::optional<bool> host_holds; // With end_requested.
    bool is_wanted = true;          // By a start that has not been withdrawn.
    bool must_wait = false;         // With the end of a call: it is no verdict.
    bool out_of_patience = false;
    bool has_live_successor = false; // A later run of its job has begun, and not closed or failed.
};

/// An event that means nothing in the present phase changes nothing.
std::vector<RunAction> advance(RunLife& life, RunEvent event, const Circumstances& circumstances);

/// Whether it is at rest with a teardown that has failed, so that no later run waits for it.
inline bool has_failed(const RunLife& life) {
    return life.phase == Phase::failed ||
           (life.raised && (life.phase == Phase::retry_wait || life.phase == Phase::teardown_wait));
}

/// Whether its nodes are held for the teardown.
bool is_held(const RunLife& life, const Circumstances& circumstances);

/// Whether an EAGAIN now would be retried.
bool may_retry(const RunLife& life, const Circumstances& circumstances);

/// The life of a run found in the journal. Unless it is up or failed, its teardown is due.
RunLife recovered_life(const RunSummary& run);

/// What the journal and the hosts are told; nothing for a run that they should not know of.
std::optional<RunState> public_state(Phase phase);

} // namespace sluarun
