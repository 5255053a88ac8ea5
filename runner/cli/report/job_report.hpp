// What happened to one job, as data. The timeline and the JSON are two views of it.
#pragma once

#include "protocol/calls/call.hpp"
#include "runner/cli/report/excerpt.hpp"
#include "runner/cli/report/observations.hpp"

namespace sluarun::cli {

struct CallReport {
    std::string function;
    std::uint32_t attempt = 1;
    std::string subject; // What it was for, if its heading is to say that.
    std::string script;  // Where a dry run has more than one.
    Dictionary details;  // More keys for its JSON.
    Outcome outcome;
    Excerpt output;
    Observations seen;

    void add(const OutputRecord& record) {
        record.stream == Stream::observation ? seen.add(record) : output.add(record);
    }
};

struct DrillResult {
    enum class Grade { survived, failed, skipped };

    std::string_view name;
    Grade verdict = Grade::survived;
    std::string message;
    std::vector<std::string> leaked; // As the inventory tells.
    std::vector<std::string> left;   // Even after the drill's own cleaning up.
};

inline std::string_view to_string(DrillResult::Grade verdict) {
    constexpr std::array names{"survived", "failed", "skipped"};
    return names.at(static_cast<std::size_t>(verdict));
}

struct JobReport {
    ScriptKind kind = ScriptKind::none;
    JobRecord job;
    std::vector<Warning> warnings;
    std::vector<CallReport> calls;
    std::vector<Effect> unmocked;
    std::vector<DrillResult> drills;

    bool job_failed = false;     // By a call, or an interruption.
    bool cleanup_failed = false; // A call that undoes something did.
    bool drained = false;
    bool interrupted = false;

    bool went_well() const { return !job_failed && !cleanup_failed; }

    /// Whether the mock, the drills and, if `strict`, the warnings have nothing against it.
    bool is_blameless(bool strict) const {
        return unmocked.empty() && (!strict || warnings.empty()) &&
               !std::ranges::contains(drills, DrillResult::Grade::failed, &DrillResult::verdict);
    }
};

} // namespace sluarun::cli
