// The mistakes that a call shows: by how it ended, or in what the harness saw of it.
#pragma once

#include "protocol/settings/settings.hpp"
#include "runner/cli/lint/source.hpp"
#include "runner/cli/report/job_report.hpp"

namespace sluarun::cli {

/// The mistakes that only one kind of script can make. `call` is one of the report's.
using CallRule = std::vector<Warning>(const CallReport& call, const JobReport& report,
                                      const Source& source);

/// Fills in the report's `warnings` and `unmocked` from its calls.
void add_findings(JobReport& report, const Settings& settings, const Source& source,
                  CallRule* rule_of_kind = nullptr);

} // namespace sluarun::cli
