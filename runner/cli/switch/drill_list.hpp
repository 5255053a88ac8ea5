// The drills that are too long to stand in drills.cpp.
#pragma once

#include "runner/cli/switch/drill_context.hpp"

namespace sluarun::cli {

// In race_drill.cpp.
void many_at_once(DrillContext& drill);

// In failure_drills.cpp.
void outage(DrillContext& drill);
void one_failure(DrillContext& drill);

// In job_drills.cpp.
void odd_text(DrillContext& drill);
void bare_job(DrillContext& drill);

} // namespace sluarun::cli
