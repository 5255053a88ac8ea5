// The prologs and epilogs that slurmctld is waiting for. Each gets one answer, and only while that
// is safe. They are worked on by a ControllerSession, which exists while slurmctld is in control;
// Slurm gives no notice when that changes.
#pragma once

#include "client/slurm/controller_session.hpp"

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
    struct Call {
        JobNotice notice;
        bool is_prolog = false;
    };
    struct Answer {
        NoticeId id = 0;
        bool succeeded = true;
    };

    bool add(Call call);
    bool pass_on(const Call& call);
    void queue(Answer answer);

    // On the thread that follows slurmctld.
    [[noreturn]] void follow();
    void begin_session();
    void end_session();
    void deliver_one();

    Slurmctld slurmctld_;
    const SlurmConfig config_;

    std::mutex mutex_;
    std::unique_ptr<ControllerSession> session_; // Only that thread changes it.
    std::map<NoticeId, Call> unanswered_;
    // For each job with a prolog among them, since it may end after the session has answered.
    std::map<std::uint32_t, bool> has_ended_;
    NoticeId last_id_ = 0;
    NoticeId last_of_ended_session_ = 0;

    std::mutex answers_mutex_; // No other is taken under it.
    std::condition_variable has_answer_;
    std::deque<Answer> answers_;
};

} // namespace sluarun::slurm
