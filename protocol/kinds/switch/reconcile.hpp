// The findings of a search for orphans: runs and fabric entries whose job is gone.
#pragma once

#include "protocol/slurm/job_list.hpp"

namespace sluarun {

struct Finding {
    enum class Standing : std::uint8_t {
        suspect,   // Its job is gone in one list; a second, `orphan-grace` later, decides.
        orphan,    // Torn down, if the search was to be applied.
        undecided, // The list is older than the run, or the entry names no job.
        foreign,   // An inventory entry without a sluid, which is left alone.
        last = foreign,
    };

    Standing verdict = Standing::suspect;
    Sluid sluid = Sluid::none;
    std::uint32_t job_id = 0;
    std::string nodes;
    bool from_inventory = false; // The journal has no such run.
    bool torn_down = false;
    std::string message; // Why it is undecided, or why its teardown failed.
};

struct BadNode {
    std::string name;
    std::string reason;
    bool past_grace = false;
};

struct ReconcileReport {
    std::vector<Finding> findings;
    std::vector<BadNode> bad_nodes;
    std::string inventory_problem; // Why the script's inventory was not used.
};

} // namespace sluarun
