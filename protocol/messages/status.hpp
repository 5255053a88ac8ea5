// What a supervisor tells an admin about itself.
#pragma once

#include "protocol/calls/lease.hpp"
#include "protocol/calls/outcome.hpp"
#include "protocol/kinds/switch/run.hpp"
#include "protocol/kinds/switch/start_response.hpp"

namespace sluarun {

struct RunDetail {
    RunSummary summary;
    Jobinfo jobinfo;
    Leases leases;
};

struct CallInFlight {
    std::uint64_t call = 0;
    std::string function;
    std::uint32_t job_id = 0;
    Sluid sluid = Sluid::none;
    Duration elapsed{};
};

/// A failed call whose input is in a file, to be run again.
struct SavedCall {
    std::string file;
    std::string function;
    std::uint32_t job_id = 0;
    Sluid sluid = Sluid::none;
    std::int64_t time = 0; // Unix seconds.
    std::string cause;
};

struct Latency {
    Duration median{};
    Duration p90{};
    Duration p99{};
    Duration longest{};
};

/// The calls of one function since the supervisor started.
struct FunctionCounts {
    static constexpr double bounds[] = {0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60}; // Seconds.

    std::string function;
    std::uint64_t ok = 0;
    std::uint64_t failed = 0;
    std::uint64_t later = 0;

    // Of those that ran: how many took at most each bound, and last how many there were.
    std::vector<std::uint64_t> at_most = std::vector<std::uint64_t>(std::size(bounds) + 1);
    Duration total_time{};
};

/// An outage or a pause.
struct Standstill {
    std::int64_t since = 0; // Unix milliseconds.
    std::string reason;
};

/// Of all open runs.
struct RunCounts {
    std::vector<std::pair<std::string, std::uint64_t>> by_state;
    std::uint64_t failed_teardowns = 0;         // Also those that are being repeated.
    std::optional<std::int64_t> oldest_failure; // Unix milliseconds.
    std::uint32_t setups_failed_in_a_row = 0;
    std::string last_setup_failure;
};

/// What `reload` has done, by the names of the settings.
struct ReloadReport {
    std::string file; // Empty if the supervisor has none.
    std::vector<std::string> changed;
    std::vector<std::string> need_restart;
};

struct Status {
    std::int32_t pid = 0;
    Duration uptime{};
    std::string script;
    bool script_usable = false; // Some version of it has loaded.
    std::string script_problem; // Why the file on disk is not what runs; empty if it is.
    bool journalled = false;
    std::string journal_problem;     // Why setups are being refused; empty if they are not.
    std::vector<std::string> stalls; // Each names something that is taking too long.

    std::vector<CallInFlight> calls;
    std::uint64_t queued = 0;
    std::vector<std::pair<Ending, std::uint64_t>> endings; // Since the supervisor started.
    Latency latency;                                       // Of the most recent calls.
    std::uint64_t dropped_log_records = 0;
    std::vector<SavedCall> failed_calls; // The oldest first.

    std::string script_hash; // SHA-256 of the version that serves.
    std::string settings_file;
    std::vector<std::pair<std::string, std::string>> settings; // In force.
    std::optional<Standstill> outage;
    std::optional<Standstill> pause;
    std::vector<std::string> faults; // Of the inventory, the history and the hosts.
    std::vector<FunctionCounts> functions;
    RunCounts counts;

    std::vector<RunDetail> runs; // Those that were asked for.
};

} // namespace sluarun
