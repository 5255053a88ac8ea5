#include "client/slurm/controller/prep_calls.hpp"

namespace sluarun::slurm {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Duration between_looks = 100ms;

// A slurmctld that resumes after a failed reconfigure looks like one in standby, for a moment.
constexpr Duration standby_after = 2s;

constexpr Duration overdue_after = 2min;

} // namespace

PrepCalls::PrepCalls(Slurmctld slurmctld, SlurmConfig config)
    : slurmctld_(std::move(slurmctld)), config_(std::move(config)) {
    thread_.post([this] { follow(); });
}

bool PrepCalls::add(PrepCall call) {
    const std::lock_guard lock(mutex_);
    call.notice.id = ++last_id_;
    if (session_ && !pass_on(call))
        return false;
    unanswered_.emplace(last_id_, std::move(call));
    return true;
}

bool PrepCalls::pass_on(const PrepCall& call) {
    const std::uint32_t job_id = call.notice.job_id;
    if (!call.is_prolog) {
        if (const auto start = has_ended_.find(job_id); start != has_ended_.end())
            start->second = true;
        return session_->job_ends(call.notice);
    }
    const bool is_answered_later = session_->job_starts(call.notice);
    if (is_answered_later)
        has_ended_[job_id] = false;
    return is_answered_later;
}

void PrepCalls::queue(std::function<void()> work) {
    thread_.post([this, work = std::move(work)] {
        queue_.push_back(work);
        work_off();
    });
}

void PrepCalls::queue_answer(NoticeId id, bool succeeded) {
    queue([=, this] { answer(id, succeeded); });
}

void PrepCalls::follow() {
    thread_.after(between_looks, [this] { follow(); });
    const bool has_control_time = slurmctld_.has_control_time();
    const bool is_serving = slurmctld_.is_serving();
    if (is_serving || has_control_time)
        last_in_control_ = Clock::now();
    if (is_serving || !has_control_time)
        waiting_since_ = Clock::now();
    if (is_serving && !session_)
        begin_session();
    else if (session_ && Clock::now() - last_in_control_ > standby_after)
        end_session();
    if (Clock::now() - waiting_since_ > overdue_after) {
        log(LogLevel::error, "jobs are kept waiting: cannot see that slurmctld is serving");
        waiting_since_ = Clock::now();
    }
    work_off();
}

void PrepCalls::begin_session() {
    // Otherwise this is the same controller after a failed reconfigure, which repeats no call.
    const bool has_taken_control = slurmctld_.has_control_time();
    auto session = std::make_unique<ControllerSession>(
        config_, has_taken_control, std::bind_front(&PrepCalls::queue_answer, this),
        [this](std::uint32_t job_id) { queue([=, this] { slurmctld_.abort_launch(job_id); }); });

    const std::lock_guard lock(mutex_);
    session_ = std::move(session);
    if (has_taken_control)
        unanswered_.erase(unanswered_.begin(), unanswered_.upper_bound(last_of_ended_session_));
    has_ended_.clear();
    for (const auto& [id, call] : unanswered_)
        if (!pass_on(call))
            queue_answer(id, true);
    session_->begin();
}

void PrepCalls::end_session() {
    std::unique_lock lock(mutex_);
    std::unique_ptr<ControllerSession> session = std::move(session_);
    last_of_ended_session_ = last_id_;
    session->stop();
    lock.unlock();
    // Its requests to a controller in standby can take minutes to fail.
    std::thread([ended = std::move(session)] {}).detach();

    thread_.post([this] { queue_.clear(); }); // Behind all that it has posted.
}

/// slurmctld must be seen to be serving just before each piece.
void PrepCalls::work_off() {
    while (session_ && !queue_.empty() && slurmctld_.is_serving()) {
        const auto work = std::move(queue_.front());
        queue_.pop_front();
        work();
        last_in_control_ = Clock::now();
    }
}

void PrepCalls::answer(NoticeId id, bool succeeded) {
    std::unique_lock lock(mutex_);
    const PrepCall call = std::move(unanswered_.extract(id).mapped());
    const auto start =
        call.is_prolog ? has_ended_.extract(call.notice.job_id) : decltype(has_ended_)::node_type();
    lock.unlock();

    // Slurm answers a failure with a requeue, even of a job that its owner has cancelled.
    if (call.is_prolog)
        slurmctld_.answer_prolog(call.notice.job_id, succeeded || (start && start.mapped()));
    else
        slurmctld_.answer_epilog(call.notice.job_id);
}

} // namespace sluarun::slurm
