// The ids of the jobs that a client has heard of. Pure, and not locked.
#pragma once

#include <bitset>
#include <cstdint>
#include <unordered_map>

namespace sluarun {

class SeenJobs {
public:
    /// Returns whether the job is new.
    bool add(std::uint32_t job_id) {
        auto seen = blocks_[job_id / block_size][job_id % block_size];
        const bool is_new = !seen;
        seen = true;
        return is_new;
    }

private:
    // Job ids come in sequence, so each takes about a bit.
    static constexpr std::uint32_t block_size = 1024;
    std::unordered_map<std::uint32_t, std::bitset<block_size>> blocks_;
};

} // namespace sluarun
