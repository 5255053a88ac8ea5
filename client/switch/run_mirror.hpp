// The client's copy of the open runs and the script's answers, from which it gives the completion
// mode without asking. Pure, and not locked.
#pragma once

#include "protocol/calls/contract.hpp"
#include "protocol/kinds/switch/run.hpp"

#include <unordered_map>

namespace sluarun {

class RunMirror {
public:
    /// Runs heard of between these two replace all that were known.
    void begin_snapshot() { snapshot_.emplace(); }
    std::vector<RunSummary> end_snapshot();

    /// Returns whether this is news, as opposed to a part of a snapshot.
    bool update(const RunSummary& run);

    /// For a run of which no supervisor has told. It holds until the next snapshot has ended.
    void assume(const RunSummary& run);
    void close(std::uint32_t job_id, Sluid sluid);

    void abandon_snapshot() { snapshot_.reset(); }

    /// False until the first snapshot has ended.
    bool known() const { return known_; }

    struct MirroredRun {
        Sluid sluid = Sluid::none;
        RunState state = RunState::setting_up;
        bool setup_raised = false;
    };

    /// The job's latest run, or the one with this sluid.
    std::optional<MirroredRun> find(std::uint32_t job_id, Sluid sluid) const;

    const std::unordered_map<std::uint32_t, std::vector<MirroredRun>>& by_job() const {
        return by_job_;
    }

    std::optional<ScriptFacts> facts;

private:
    std::unordered_map<std::uint32_t, std::vector<MirroredRun>> by_job_; // Oldest first.
    std::optional<std::vector<RunSummary>> snapshot_;
    bool known_ = false;
};

} // namespace sluarun
