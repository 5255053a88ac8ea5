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
    if (snapshot_)
        snapshot_->push_back(run);
    else
        assume(run);
    return !snapshot_;
}

void Mirror::assume(const RunSummary& run) {
    std::vector<Run>& runs = by_job_[run.job_id];
    const auto known = std::ranges::find(runs, run.sluid, &Run::sluid);
    (known == runs.end() ? runs.emplace_back() : *known) = {run.sluid, run.state, run.setup_raised};
}

void Mirror::close(const reply::RunClosed& run) {
    if (const auto runs = by_job_.find(run.job_id); runs != by_job_.end()) {
        std::erase_if(runs->second, [&](const Run& one) { return one.sluid == run.sluid; });
        if (runs->second.empty())
            by_job_.erase(runs);
    }
}

std::optional<Mirror::Run> Mirror::find(std::uint32_t job_id, Sluid sluid) const {
    std::optional<Run> latest;
    if (const auto runs = by_job_.find(job_id); runs != by_job_.end())
        for (const Run& run : runs->second)
            if (sluid == Sluid::none || run.sluid == sluid)
                latest = run;
    return latest;
}

} // namespace sluarun
