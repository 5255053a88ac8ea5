// The one log line of each setup and teardown, by which an admin finds who held what, and when.
#pragma once

#include "runner/supervisor/log/log.hpp"
#include "runner/supervisor/switch/journal/stored_run.hpp"

namespace sluarun {

/// The job's owner, as the line names it.
std::string owner_of(const JobRecord& job);

/// Has its own copies, so that it can be written after the answer, when the run may be gone.
struct RunLogLine {
    std::string_view what;
    RunSummary run; // With a message, the line is an error.
    std::string jobinfo_frame;
    std::string_view owner;

    void write(Log& log) const;
};

} // namespace sluarun
