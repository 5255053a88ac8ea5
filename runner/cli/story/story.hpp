// What happened to one job, as data. The timeline and the JSON are two views of it.
#pragma once

#include "protocol/messages.hpp"
#include "runner/cli/story/excerpt.hpp"
#include "runner/cli/story/observations.hpp"

namespace sluarun::cli {

struct CallStory {
    std::string function;
    std::uint32_t attempt = 1;
    std::uint32_t step = 0; // Counted from 1; zero outside a step.
    std::string script;     // Where a dry run has more than one.
    Outcome outcome;
    Excerpt output;
    Observations seen;

    void add(const OutputRecord& record) {
        record.stream == Stream::observation ? seen.add(record) : output.add(record);
    }
};

struct DrillResult {
    enum class Verdict { survived, failed, skipped };

    std::string_view name;
    Verdict verdict = Verdict::survived;
    std::string message;
    std::vector<std::string> leaked; // As the inventory tells.
    std::vector<std::string> left;   // Even after the drill's own cleaning up.
};

inline std::string_view to_string(DrillResult::Verdict verdict) {
    constexpr std::array names{"survived", "failed", "skipped"};
    return names.at(static_cast<std::size_t>(verdict));
}

struct Story {
    JobRecord job;
    std::vector<Warning> warnings;
    std::vector<CallStory> calls;
    std::vector<Sighting> unmocked;
    std::vector<DrillResult> drills;

    std::optional<StartResult> setup;
    std::optional<CompleteResult> teardown;

    bool job_failed = false;     // By its setup, a step or an interruption.
    bool cleanup_failed = false; // A postfini or the teardown did.
    bool drained = false;
    bool nodes_held = false;    // The teardown kept them from other jobs.
    bool teardown_owed = false; // Something is still set up.
    bool interrupted = false;

    bool went_well() const { return !job_failed && !cleanup_failed; }

    /// Whether the mock, the drills and, if `strict`, the warnings have nothing against it.
    bool is_blameless(bool strict) const {
        return unmocked.empty() && (!strict || warnings.empty()) &&
               !std::ranges::contains(drills, DrillResult::Verdict::failed, &DrillResult::verdict);
    }
};

} // namespace sluarun::cli
