// The few things that we use of slurmctld beyond its public API, found by name when it loads us.
#pragma once

#include "protocol/base/result.hpp"

#include <array>
#include <cstdint>
#include <ctime>
#include <filesystem>

namespace sluarun::slurm {

/// Slurm's job_record_t, whose layout is private.
struct OpaqueJob;

/// Rises with each call of a prolog or an epilog.
using NoticeId = std::uint64_t;

/// What a prolog or epilog can learn under the controller's locks.
struct JobNotice {
    NoticeId id = 0;
    std::uint32_t job_id = 0;
    std::string nodes;
    std::string partition; // The one that the job has started in.
};

class Slurmctld {
public:
    using Callback = void(int wait_status, std::uint32_t job_id, bool timed_out);

    static Result<Slurmctld> bind(bool defers_scheduling);

    /// Whether it is in control and not on its way out. In a shutdown, a reconfigure or a hand-back
    /// an answer could call plugins that are unloaded. Only its threads show that.
    bool is_serving();

    /// Set once it has recovered its jobs. Clear in standby, and after a failed reconfigure.
    bool has_control_time() const;

    /// Only under the controller's locks.
    JobNotice notice_of(OpaqueJob* job) const;

    // Never under them.
    void answer_prolog(std::uint32_t job_id, bool succeeded) const;
    void answer_epilog(std::uint32_t job_id) const;
    void abort_launch(std::uint32_t job_id) const;

private:
    /// Slurm's slurmctld_lock_t, to which releases add members. Here 1 is to read and 0 no lock.
    struct ReadLocks {
        int configuration = 1;
        int jobs = 1;
        int nodes = 1;
        std::array<int, 13> others{};
    };

    // Their folders in /proc, when they were last seen.
    std::filesystem::path state_saver_;
    std::filesystem::path scheduler_;
    bool had_scheduler_ = false;

    Callback* prolog_done_ = nullptr;
    Callback* epilog_done_ = nullptr;
    std::time_t* control_time_ = nullptr;
    char** (*job_variables_)(OpaqueJob*, bool is_complete) = nullptr;
    void (*free_variables_)(char**) = nullptr;
    void (*lock_)(ReadLocks) = nullptr;
    void (*unlock_)(ReadLocks) = nullptr;
    OpaqueJob* (*find_job_)(std::uint32_t job_id) = nullptr;
    int (*bitmap_of_nodes_)(char* names, bool best_effort, void** bitmap, void* unknown) = nullptr;
    void (*free_bitmap_)(void** bitmap) = nullptr;
    void (*abort_on_nodes_)(OpaqueJob*, void* bitmap) = nullptr;
    void (*save_jobs_soon_)() = nullptr;
    void (*schedule_now_)(bool full_queue) = nullptr;
    void (*schedule_soon_)() = nullptr;
};

} // namespace sluarun::slurm
