// Holds the open runs, feeds each its events, and carries out the actions that its life asks for.
#pragma once

#include "protocol/kinds/switch/history.hpp"
#include "runner/supervisor/switch/leases/lease_pools.hpp"
#include "runner/supervisor/switch/runs/run.hpp"
#include "runner/supervisor/switch/runs/site_script.hpp"
#include "runner/supervisor/switch/waiting/fabric_health.hpp"
#include "runner/supervisor/switch/waiting/waiting_calls.hpp"

namespace sluarun {

class RunTable {
public:
    RunTable(Loop& loop, const Settings& settings, Log& log, Journal& journal,
             Dispatcher& dispatcher, SiteScript& script);

    /// Gets a RunSummary or a RunClosed, and the origin, if any, that need not be told.
    std::function<void(const Reply::Body& news, std::uint64_t known_to)> on_change;

    /// Called as soon as it is certain that a run will close.
    std::function<void(const StoredRun&, CallVerdict teardown)> on_closing = [](const auto&...) {};

    /// Called when a run has closed or failed, or its teardown is no longer under way; and when one
    /// that is queued should be considered again.
    std::function<void(std::uint32_t job_id, std::optional<TeardownsByNode::Mark>)> on_settled;

    /// Its script_had_teardown is set here if it is a new one.
    Run& add(StoredRun&& stored, RunLife life);

    /// May end the life of this run or of others: look them up again afterwards.
    void tell(RunSerial serial, RunEvent event, std::optional<bool> host_holds = {});

    void announce(Run& run);

    Run* find(RunSerial serial);
    const std::map<RunSerial, Run>& all() const { return runs_; }

    /// Oldest first.
    std::vector<RunSerial> runs_of(std::uint32_t job_id) const;

    std::optional<std::uint32_t> job_of(Sluid sluid) const;

    TeardownsByNode& teardowns() { return teardowns_; }
    std::size_t unanswered_setups() const { return unanswered_setups_; }
    RunCounts counts() const { return tally_.counts(); }

    void set_pause(std::optional<Standstill> pause);
    const std::optional<Standstill>& pause() const { return pause_; }
    const std::optional<Standstill>& outage() const { return health_.outage(); }
    const WaitingCalls& waiting() const { return waiting_; }

    /// For a queued run that `waiting` does not admit.
    void hold_back(Run& run);

    /// For failed runs that were recovered, or after a change of `auto-retry`.
    void wait_to_heal(Run& run);
    void follow_settings();

    LeasePools& pools() { return pools_; }

    /// For a dry run's call of one function. What it leases goes to the next run of its sluid.
    Lender lend_outside_a_run(Call& call);

private:
    static constexpr Duration first_delay = std::chrono::seconds(1); // After sluarun.LATER.

    struct Notice {
        RunSerial serial;
        RunEvent event;
        std::optional<bool> host_holds;
    };

    void deliver(Run& run, const Notice& notice);
    void note_new_phase(Run& run, Phase before, RunEvent event);
    void recount(Run& run);
    void perform(Run& run, RunAction action);
    void record(Run& run);
    Journal::Written await_write(Run& run);
    void write_ended(Run& run, const Result<>& written);
    void wait(Run& run, Duration delay);
    void answer_start(Run& run);
    void answer_complete(Run& run);
    void retire(Run& run);
    Duration delay_of(RunAction action, const Run& run) const;
    bool has_live_successor(const Run& run) const;
    Circumstances circumstances(const Run& run) const;

    // In run_table_leases.cpp.
    LeaseAnswer lease_into(Leases& held, const LeaseWish& wish);
    Lender lender_for(Run& run);
    void take_on_leases(Run& run);
    void erase(Run& run);

    // In run_table_calls.cpp.
    void run_setup(Run& run);
    void setup_ended(Run& run, const Outcome& outcome);
    void run_teardown(Run& run);
    std::optional<Duration> next_teardown_in(const Run& run, const Outcome& outcome) const;
    void teardown_ended(Run& run, const Outcome& outcome);

    // In run_table_waiting.cpp.
    using Conclude = void (RunTable::*)(Run&, const Outcome&);
    void judge(Run& run, const Outcome& outcome, bool has_passed, Conclude conclude);
    std::optional<Duration> delay_asked_by(const Run& run, const Outcome& outcome) const;
    void wait_out_trouble(Run& run);
    void say_why_it_waits(Run& run);
    void turn_came(Run& run);
    void obstacles_changed();
    void meet_obstacles(Run& run);
    bool may_heal(const Run& run) const;

    Loop& loop_;
    const Settings& settings_;
    Log& log_;
    Journal& journal_;
    Dispatcher& dispatcher_;
    SiteScript& script_;

    std::map<RunSerial, Run> runs_;
    std::unordered_map<std::uint32_t, std::vector<RunSerial>> by_job_;
    std::unordered_multimap<Sluid, std::uint32_t> job_by_sluid_;
    RunSerial last_serial_ = 0;
    std::size_t unanswered_setups_ = 0;
    TeardownsByNode teardowns_;
    std::deque<Notice> notices_;
    RunTally tally_;
    LeasePools pools_;
    std::map<Sluid, Leases> leases_without_run_;

    std::optional<Standstill> pause_;
    FabricHealth health_;
    WaitingCalls waiting_;
};

} // namespace sluarun
