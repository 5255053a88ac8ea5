// A run that has closed, as the history keeps it.
#pragma once

#include "protocol/kinds/switch/run.hpp"

#include <vector>

namespace sluarun {

struct CallVerdict {
    // The history stores these words.
    static constexpr const char* ok = "ok";
    static constexpr const char* failed = "failed";
    static constexpr const char* forgotten = "forgotten";

    std::string verdict; // Empty if the call was not owed.
    std::string cause;   // Of its last failure, even if it went well in the end.
};

struct ClosedRun {
    RunSummary summary; // Its state and flags say nothing.
    Jobinfo jobinfo;
    std::int64_t ended = 0; // Unix milliseconds.
    CallVerdict setup;
    CallVerdict teardown;
};

/// Newest first.
struct HistoryPage {
    std::vector<ClosedRun> runs;
    std::uint64_t next_page = 0; // Zero after the last.
};

} // namespace sluarun
