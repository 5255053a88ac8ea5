// A node's copy of a job's record, so that only the job's first step there asks the controller.
#pragma once

#include "protocol/job_record.hpp"

#include <filesystem>
#include <functional>

namespace sluarun::slurm {

class JobCache {
public:
    /// `spool_pattern` is SlurmdSpoolDir, which may hold %n and %h.
    JobCache(std::string_view spool_pattern, std::string_view node, std::string_view host,
             std::uint32_t job_id);

    /// The copy, unless it is older than `least_restart_count`; else what `fetch` gives, which is
    /// kept if it can be. Steps that start together take turns, so that only one fetches.
    Result<JobRecord> get(std::int64_t least_restart_count,
                          const std::function<Result<JobRecord>()>& fetch) const;

    void remove() const;

    /// Removes the copies of all jobs, whose ends a stopped slurmd may have missed.
    static void remove_all(std::string_view spool_pattern, std::string_view host);

private:
    std::filesystem::path file_;
};

} // namespace sluarun::slurm
