#include "runner/supervisor/switch/reconcile/orphan_detector.hpp"

#include "protocol/slurm/job_record.hpp"

#include <unordered_set>

namespace sluarun {
namespace {

bool is_completing(const ListedJob& job) {
    return (job.job_state & job_state::completing) != 0;
}

bool is_alive(const ListedJob& job) {
    return (job.job_state & job_state::base_mask) < job_state::completed || is_completing(job);
}

/// While a requeued job is completing, its restart count has already moved on.
bool has_moved_on(const ListedJob& job, const OrphanCandidate& holder) {
    return holder.restart_count && job.restart_count > *holder.restart_count && !is_completing(job);
}

} // namespace

std::vector<std::optional<Finding::Standing>>
OrphanDetector::judge(const std::vector<OrphanCandidate>& holders,
                      const std::vector<ListedJob>& jobs, Time fetched) {
    std::unordered_multimap<std::uint32_t, const ListedJob*> alive;
    std::unordered_set<Sluid> alive_sluids;
    for (const ListedJob& job : jobs)
        if (is_alive(job)) {
            alive.emplace(job.job_id, &job);
            alive_sluids.insert(job.sluid);
        }
    const bool has_unnamed_job = alive_sluids.contains(Sluid::none);
    // An inventory may list one sluid under several jobs. A teardown would hit them all.
    for (const OrphanCandidate& holder : holders) {
        const auto [first, last] = alive.equal_range(holder.job_id);
        if (std::any_of(first, last, [&](auto& job) { return !has_moved_on(*job.second, holder); }))
            alive_sluids.insert(holder.sluid);
    }

    std::map<Sluid, Time> missed;
    const auto verdict_on = [&](const OrphanCandidate& holder) -> std::optional<Finding::Standing> {
        if (alive_sluids.contains(holder.sluid))
            return std::nullopt;
        const bool may_be_unnamed_job = holder.job_id == 0 && has_unnamed_job;
        if (fetched < holder.began || may_be_unnamed_job)
            return Finding::Standing::undecided;

        // A sighting from before it began was of an earlier setup under the same name.
        const auto earlier = first_missed_.find(holder.sluid);
        const bool again = earlier != first_missed_.end() && earlier->second >= holder.began;
        const Time since = missed[holder.sluid] =
            again ? std::min(earlier->second, fetched) : fetched;
        return again && fetched - since >= grace_ ? Finding::Standing::orphan
                                                  : Finding::Standing::suspect;
    };

    std::vector<std::optional<Finding::Standing>> verdicts;
    std::ranges::transform(holders, std::back_inserter(verdicts), verdict_on);
    first_missed_ = std::move(missed);
    return verdicts;
}

void OrphanDetector::judge(std::vector<BadNode>& nodes, Time seen) {
    std::unordered_map<std::string, Time> bad;
    for (BadNode& node : nodes) {
        const auto earlier = first_bad_.find(node.name);
        const Time since = bad[node.name] = earlier == first_bad_.end() ? seen : earlier->second;
        node.past_grace = seen - since >= grace_;
    }
    first_bad_ = std::move(bad);
}

} // namespace sluarun
