// The report as --json prints it. Programs rely on these keys.
#pragma once

#include "runner/cli/report/job_report.hpp"

namespace sluarun::cli {

/// Null for an empty text, and for no sluid.
Value text_or_null(std::string_view text);
Value sluid_or_null(Sluid sluid);

/// The values of the keys `job` and `nodes`.
Value job_verdict(bool failed);
Value nodes_verdict(bool drained);

/// Adds `output`, and `output_omitted` if any was.
void add_output(Dictionary& object, const Excerpt& output);

/// Adds `trace`, if there is one.
void add_trace(Dictionary& object, const Observations& seen);

/// Adds `warnings` and, where there are any, `unmocked` and `drills`.
void add_findings_json(Dictionary& object, const JobReport& report);

/// `verdicts` has the keys that only some commands have, such as `job` and `nodes`.
Dictionary report_json(const JobReport& report, Dictionary verdicts);

} // namespace sluarun::cli
