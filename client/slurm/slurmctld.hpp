// The few things that we use of slurmctld beyond its public API, found by name when it loads us.
#pragma once

#include "client/slurm/drain_book.hpp"
#include "protocol/result.hpp"

#include <sys/types.h>

#include <ctime>

namespace sluarun::slurm {

// Slurm's job_record_t, node_record_t and bitstr_t, whose layouts are private.
struct OpaqueJob;
struct OpaqueNode;
struct OpaqueBitmap;

/// What a prolog or epilog can learn under the controller's locks.
struct JobNotice {
    std::uint32_t job_id = 0;
    std::string nodes;
};

class Slurmctld {
public:
    using Callback = void(int wait_status, std::uint32_t job_id, bool timed_out);
    struct Callbacks {
        Callback* prolog;
        Callback* epilog;
    };

    static Result<Slurmctld> bind(bool defers_scheduling);
    void use(const Callbacks& callbacks) { callbacks_ = callbacks; }

    /// False for a backup in standby, and until saved state has been recovered.
    bool in_control() const;

    // Only under the controller's locks.
    JobNotice notice_of(OpaqueJob* job) const;
    void drain(const NodeNames& nodes, std::string reason, uid_t by) const;

    // Never under them.
    void answer_prolog(std::uint32_t job_id, bool succeeded) const;
    void answer_epilog(std::uint32_t job_id) const;

private:
    /// A node in service can have a reason, and a drain keeps that, so we could never tell that
    /// the drain was ours. It is a note on a coming reboot, to which ours is added; or it is left
    /// from a drain, which without accounting 24.11 does not clear, and ours replaces it.
    struct StandingReasons {
        bool* any_reboot_awaited = nullptr;
        OpaqueBitmap** nodes_in_service = nullptr;
        int (*index_of)(char* name) = nullptr;
        int (*has)(OpaqueBitmap*, std::int64_t index) = nullptr;
        OpaqueNode* (*find)(char* name) = nullptr;

        // One function, before and after it was renamed. Null text clears the reason.
        void (*old_add_to_reason)(OpaqueNode*, char* text) = nullptr;
        void (*add_to_reason)(OpaqueNode*, char* text, std::time_t when) = nullptr;

        static std::optional<StandingReasons> bind();
        void give_way(char* node, char* reason) const;
    };

    Callbacks callbacks_{};
    std::time_t* control_time_ = nullptr;
    char** (*job_variables_)(OpaqueJob*, bool is_complete) = nullptr;
    void (*free_variables_)(char**) = nullptr;
    int (*drain_nodes_)(char* nodes, char* reason, std::uint32_t uid) = nullptr;
    bool (*is_node_down_)(char* name) = nullptr;
    std::optional<StandingReasons> standing_reasons_;
    void (*schedule_now_)(bool full_queue) = nullptr;
    void (*schedule_soon_)() = nullptr;
};

} // namespace sluarun::slurm
