// The one log line of each setup and teardown, by which an admin finds who held what, and when.
#pragma once

#include "runner/supervisor/log/log.hpp"
#include "runner/supervisor/runs/stored_run.hpp"

namespace sluarun {

/// The job's owner, as the line names it.
std::string owner_of(const JobRecord& job);

void log_run(Log& log, LogLevel level, std::string_view what, const StoredRun& run,
             std::string_view owner, std::string_view result);

} // namespace sluarun
