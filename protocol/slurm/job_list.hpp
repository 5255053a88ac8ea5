// The jobs that a controller knows, in brief.
#pragma once

#include "protocol/base/duration.hpp"
#include "protocol/base/result.hpp"
#include "protocol/slurm/sluid.hpp"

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

} // namespace sluarun
