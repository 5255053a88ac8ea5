// What the client keeps in place of a journal, for a private supervisor that has none: the open
// runs, which the next supervisor is told of. Pure, and not locked.
#pragma once

#include "protocol/messages.hpp"

#include <bitset>
#include <map>
#include <unordered_map>

namespace sluarun {

class UnjournalledRuns {
public:
    /// Returns whether this is the first that the client hears of the job.
    bool note_job(std::uint32_t job_id);

    const request::Adopt& add(Sluid sluid, request::Adopt run);
    void update(const RunSummary& run);
    void close(Sluid sluid) { runs_.erase(sluid); }

    const std::map<Sluid, request::Adopt>& all() const { return runs_; }

private:
    static constexpr std::uint32_t block_size = 1024;

    std::map<Sluid, request::Adopt> runs_;
    // Job ids come in sequence, so each takes about a bit.
    std::unordered_map<std::uint32_t, std::bitset<block_size>> seen_jobs_;
};

} // namespace sluarun
