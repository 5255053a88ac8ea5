// The prologs and epilogs that slurmctld is waiting for. Each gets one answer, and only while that
// is safe. They are worked on by a ControllerSession, which exists while slurmctld is in control;
// Slurm gives no notice when that changes.
#pragma once

#include "client/slurm/controller/controller_session.hpp"

#include <deque>

namespace sluarun::slurm {

/// Must never be destroyed.
class PrepCalls {
public:
    PrepCalls(Slurmctld slurmctld, SlurmConfig config);

    // Under the controller's locks. True if Slurm is answered later.
    bool prolog(OpaqueJob* job) { return add({slurmctld_.notice_of(job), true}); }
    bool epilog(OpaqueJob* job) { return add({slurmctld_.notice_of(job), false}); }

private:
    struct PrepCall {
        JobNotice notice;
        bool is_prolog = false;
    };

    bool add(PrepCall call);
    bool pass_on(const PrepCall& call);

    /// For whatever calls into slurmctld: it is done while that is serving, or not at all.
    void queue(std::function<void()> work);
    void queue_answer(NoticeId id, bool succeeded);

    // On the thread that follows slurmctld.
    void follow();
    void begin_session();
    void end_session();
    void work_off();
    void answer(NoticeId id, bool succeeded);

    Slurmctld slurmctld_;
    const SlurmConfig config_;

    std::mutex mutex_;
    std::unique_ptr<ControllerSession> session_; // Only that thread changes it.
    std::map<NoticeId, PrepCall> unanswered_;
    // For each job with a prolog among them, since it may end after the session has answered.
    std::map<std::uint32_t, bool> has_ended_;
    NoticeId last_id_ = 0;
    NoticeId last_of_ended_session_ = 0;

    // That thread's own.
    std::deque<std::function<void()>> queue_;
    std::chrono::steady_clock::time_point last_in_control_ = std::chrono::steady_clock::now();
    std::chrono::steady_clock::time_point waiting_since_ = last_in_control_;
    Threads thread_{"sluarun-answer", 1, log_error};
};

} // namespace sluarun::slurm
