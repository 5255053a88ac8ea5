// The input and the findings of a search for orphans: runs and fabric entries whose job is gone.
#pragma once

#include "protocol/duration.hpp"
#include "protocol/result.hpp"
#include "protocol/sluid.hpp"

#include <vector>

namespace sluarun {

struct ListedJob {
    std::uint32_t job_id = 0;
    std::int64_t job_state = 1; // As in a job record.
    std::uint32_t restart_count = 0;
    Sluid sluid = Sluid::none;
};

/// Every job that the controller knows. A partial list would make live jobs look gone.
struct JobList {
    std::vector<ListedJob> jobs;
    Duration age{}; // How long before it was handed over it was fetched.
};

Result<> check_list_size(std::size_t jobs);

struct Finding {
    enum class Verdict : std::uint8_t {
        suspect,   // Its job is gone in one list; a second, `orphan-grace` later, decides.
        orphan,    // Torn down, if the search was to be applied.
        undecided, // The list is older than the run, or the entry names no job.
        foreign,   // An inventory entry without a sluid, which is left alone.
        last = foreign,
    };

    Verdict verdict = Verdict::suspect;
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
