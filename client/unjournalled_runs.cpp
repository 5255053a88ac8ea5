#include "client/unjournalled_runs.hpp"

namespace sluarun {

bool UnjournalledRuns::note_job(std::uint32_t job_id) {
    auto seen = seen_jobs_[job_id / block_size][job_id % block_size];
    const bool is_new = !seen;
    seen = true;
    return is_new;
}

const request::Adopt& UnjournalledRuns::add(Sluid sluid, request::Adopt run) {
    run.job.set("sluid", to_string(sluid));
    // Of several starts that share a run, one that was cancelled knows least.
    const auto [kept, is_new] = runs_.try_emplace(sluid);
    if (is_new || run.jobinfo)
        kept->second = std::move(run);
    return kept->second;
}

void UnjournalledRuns::update(const RunSummary& run) {
    if (const auto kept = runs_.find(run.sluid); kept != runs_.end())
        kept->second.state = run.state;
}

} // namespace sluarun
