// The one log line of each setup and teardown, by which an admin finds who held what, and when.
#pragma once

#include "runner/supervisor/log/log.hpp"
#include "runner/supervisor/switch/journal/stored_run.hpp"

namespace sluarun {

/// What `status` and the log say of a call that did not succeed.
std::string cause_of(const Outcome& outcome);

/// A JSON record has the run as fields, and `details` too.
void log_about(Log& log, LogLevel level, const RunSummary& run, std::string_view text,
               Dictionary details = {});

/// Has its own copies, so that it can be written after the answer, when the run may be gone.
struct RunLogLine {
    std::string_view what;
    RunSummary run; // With a message, the line is an error.
    std::string jobinfo_frame;
    bool waits = false; // The message is then no verdict.

    void write(Log& log) const;
};

} // namespace sluarun
