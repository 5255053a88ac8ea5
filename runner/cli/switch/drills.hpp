// The awkward lives that a cluster will put a script through.
#pragma once

#include "runner/cli/dry_run/setup.hpp"
#include "runner/cli/lint/source.hpp"
#include "runner/cli/report/job_report.hpp"

namespace sluarun::cli {

/// Adds to `report`, which is the job's ordinary life, and shows each result as it comes.
Result<> run_drills(const DryRunSetup& setup, const Source& source, JobReport& report,
                    const std::function<void(const DrillResult&)>& show);

} // namespace sluarun::cli
