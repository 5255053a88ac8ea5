#include "client/mirror.hpp"

namespace sluarun {

std::vector<RunSummary> Mirror::end_snapshot() {
    std::vector<RunSummary> runs = *std::exchange(snapshot_, std::nullopt);
    by_job_.clear();
    for (const RunSummary& run : runs)
        update(run);
    known_ = true;
    return runs;
}

bool Mirror::update(const RunSummary& run) {
    if (snapshot_) {
        snapshot_->push_back(run);
        return false;
    }
    States& states = by_job_[run.job_id];
    const auto entry = std::ranges::find(states, run.sluid, &States::value_type::first);
    if (entry == states.end())
        states.emplace_back(run.sluid, run.state);
    else
        entry->second = run.state;
    return true;
}

void Mirror::close(const reply::RunClosed& run) {
    if (const auto states = by_job_.find(run.job_id); states != by_job_.end()) {
        std::erase_if(states->second, [&](const auto& entry) { return entry.first == run.sluid; });
        if (states->second.empty())
            by_job_.erase(states);
    }
}

std::optional<RunState> Mirror::state_of(std::uint32_t job_id, Sluid sluid) const {
    std::optional<RunState> latest;
    if (const auto states = by_job_.find(job_id); states != by_job_.end())
        for (const auto& [name, state] : states->second)
            if (sluid == Sluid::none || name == sluid)
                latest = state;
    return latest;
}

} // namespace sluarun
