#include "client/switch/run_mirror.hpp"

namespace sluarun {

std::vector<RunSummary> RunMirror::end_snapshot() {
    std::vector<RunSummary> runs = std::exchange(snapshot_, std::nullopt).value_or({});
    by_job_.clear();
    for (const RunSummary& run : runs)
        update(run);
    known_ = true;
    return runs;
}

bool RunMirror::update(const RunSummary& run) {
    if (snapshot_)
        snapshot_->push_back(run);
    else
        assume(run);
    return !snapshot_;
}

void RunMirror::assume(const RunSummary& run) {
    std::vector<MirroredRun>& runs = by_job_[run.job_id];
    const auto known = std::ranges::find(runs, run.sluid, &MirroredRun::sluid);
    (known == runs.end() ? runs.emplace_back() : *known) = {run.sluid, run.state, run.setup_raised};
}

void RunMirror::close(std::uint32_t job_id, Sluid sluid) {
    if (const auto runs = by_job_.find(job_id); runs != by_job_.end()) {
        std::erase_if(runs->second, [&](const MirroredRun& one) { return one.sluid == sluid; });
        if (runs->second.empty())
            by_job_.erase(runs);
    }
}

std::optional<RunMirror::MirroredRun> RunMirror::find(std::uint32_t job_id, Sluid sluid) const {
    std::optional<MirroredRun> latest;
    if (const auto runs = by_job_.find(job_id); runs != by_job_.end())
        for (const MirroredRun& run : runs->second)
            if (sluid == Sluid::none || run.sluid == sluid)
                latest = run;
    return latest;
}

} // namespace sluarun
