// A job's report for a person, printed as it happens.
#pragma once

#include "runner/cli/output/console.hpp"
#include "runner/cli/report/job_report.hpp"

#include <filesystem>

namespace sluarun::cli {

class Timeline {
public:
    /// Errors name `script` without its folder.
    Timeline(const Console& console, ScriptKind kind, std::filesystem::path script = {})
        : console_(console), contract_(contract_of(kind)), script_(std::move(script)) {}

    void introduce(const JobRecord& job) const;

    void show_heading(const CallReport& call, bool is_continued) const;
    void show_output(const OutputRecord& record) const;
    void show_end(const CallEnded& call) const;
    void show_cause(std::string_view label, const std::string& cause, Tone tone) const;

    void show_new_warnings(const std::vector<Warning>& warnings);
    void show_drill(const DrillResult& drill) const;

    /// The new warnings, and what the mock did not cover.
    void show_findings(const JobReport& report, bool strict);

private:
    void show_result(const ShownResult::Line& line) const;
    void show_value(std::string_view label, const Value& value) const;
    std::string without_folder(const std::string& text) const;
    std::string placed(const Effect& effect) const;

    const Console& console_;
    const Contract& contract_;
    std::filesystem::path script_;
    std::size_t warnings_shown_ = 0;
};

} // namespace sluarun::cli
