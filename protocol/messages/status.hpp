// What a supervisor tells an admin about itself.
#pragma once

#include "protocol/calls/outcome.hpp"
#include "protocol/kinds/switch/run.hpp"
#include "protocol/kinds/switch/start_response.hpp"

namespace sluarun {

struct RunDetail {
    RunSummary summary;
    Jobinfo jobinfo;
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

    std::vector<RunDetail> runs;
};

} // namespace sluarun
