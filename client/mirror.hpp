// The client's copy of the open runs and the script's answers, from which it gives the completion
// mode without asking. Pure, and not locked.
#pragma once

#include "protocol/messages.hpp"

#include <unordered_map>

namespace sluarun {

class Mirror {
public:
    /// Runs heard of between these two replace all that were known.
    void begin_snapshot() { snapshot_.emplace(); }
    std::vector<RunSummary> end_snapshot();

    /// Returns whether this is news, as opposed to a part of a snapshot.
    bool update(const RunSummary& run);
    void close(const reply::RunClosed& run);

    void abandon_snapshot() { snapshot_.reset(); }

    /// False until the first snapshot has ended.
    bool known() const { return known_; }

    /// The state of the job's latest run, or of the one with this sluid.
    std::optional<RunState> state_of(std::uint32_t job_id, Sluid sluid) const;

    std::optional<ScriptFacts> facts;

private:
    using States = std::vector<std::pair<Sluid, RunState>>; // Oldest first.

    std::unordered_map<std::uint32_t, States> by_job_;
    std::optional<std::vector<RunSummary>> snapshot_;
    bool known_ = false;
};

} // namespace sluarun
