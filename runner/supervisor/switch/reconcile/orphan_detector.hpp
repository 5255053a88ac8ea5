// Decides what is an orphan. Pure: it is told the time. When in doubt, a job is alive.
#pragma once

#include "protocol/kinds/switch/reconcile.hpp"

#include <map>
#include <unordered_map>

namespace sluarun {

/// A run, or an entry of the script's inventory.
struct OrphanCandidate {
    Sluid sluid = Sluid::none;
    std::uint32_t job_id = 0; // Zero if unknown.
    std::optional<std::int64_t> restart_count;
    std::chrono::steady_clock::time_point began;
};

class OrphanDetector {
public:
    using Time = std::chrono::steady_clock::time_point;

    explicit OrphanDetector(Duration grace) : grace_(grace) {}
    void set_grace(Duration grace) { grace_ = grace; }

    /// One verdict for each holder, and none where its job is alive. The grace lies between
    /// two fetches, so one list given twice is no check on itself. Holders left out are forgotten.
    std::vector<std::optional<Finding::Standing>> judge(const std::vector<OrphanCandidate>& holders,
                                                        const std::vector<ListedJob>& jobs,
                                                        Time fetched);

    /// Sets `past_grace`. A node that is left out has recovered, and starts afresh.
    void judge(std::vector<BadNode>& nodes, Time seen);

private:
    Duration grace_;
    std::map<Sluid, Time> first_missed_;
    std::unordered_map<std::string, Time> first_bad_;
};

} // namespace sluarun
