// An open run as the supervisor holds it.
#pragma once

#include "protocol/kinds/switch/contract.hpp"
#include "runner/supervisor/calls/call_queue.hpp"
#include "runner/supervisor/hosts/requester.hpp"
#include "runner/supervisor/io/loop.hpp"
#include "runner/supervisor/switch/journal/stored_run.hpp"
#include "runner/supervisor/switch/runs/run_life.hpp"
#include "runner/supervisor/switch/runs/run_tally.hpp"
#include "runner/supervisor/switch/runs/teardowns_by_node.hpp"

namespace sluarun {

/// Rises with each run. Unlike a sluid, it tells a repeated setup from the one before.
using RunSerial = std::uint64_t;

struct Run {
    Run(Loop& loop, RunSerial number, StoredRun kept)
        : serial(number), stored(std::move(kept)), timer(loop) {}

    RunSerial serial;
    StoredRun stored;
    RunLife life;
    Clock::time_point began;
    Clock::time_point queued_at; // Anew after a pause or an outage.
    Clock::time_point deadline;  // Of all its setup's waiting, but for trouble.
    Duration undoing_began{};    // After a setup that raised; in WaitingCalls::unpaused_time.
    bool announced = false;

    JobRecord job_at_end;
    Leases durable_leases; // Only these may the script hear of.
    CallId call = 0;
    std::uint64_t write = 0; // Names the write to the journal that it waits for.
    Clock::time_point write_began;
    Timer timer;

    // The starts that have it or wait for it. Of a run that was recovered not all are known.
    std::set<RequestTime> starts;
    bool is_recovered = false;

    std::vector<RequesterPointer> starters;
    std::vector<RequesterPointer> completers;
    std::vector<RequesterPointer> forgetters;
    StartResult start_result;
    int teardown_code = 0;
    std::string teardown_cause; // Of its last failure.
    std::uint32_t failed_teardowns = 0;

    // How its last call ended, if that was no verdict.
    bool must_wait = false;
    std::optional<Duration> asked_delay; // Unset, it waits for the end of a pause or an outage.
    std::string asked_reason;
    std::string asked_for_owner;
    std::uint32_t delays = 0;
    std::string told_owner;

    RunTally::Tallied tallied;

    std::optional<TeardownsByNode::Mark> mark; // While its teardown is under way.
    TeardownsByNode::Mark horizon = 0;         // Its setup waits for the teardowns up to this one.
};

/// The answer to a start that is called off while nothing of its setup is on the fabric.
inline StartResult unstarted_result() {
    return {.code = slurm_error,
            .message = "cancelled before the setup began",
            .why_not_run = NotRun::withdrawn};
}

} // namespace sluarun
