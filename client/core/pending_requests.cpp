#include "client/core/pending_requests.hpp"

#include "protocol/base/mapped.hpp"
#include "protocol/base/overloaded.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "protocol/wire/frame.hpp"

namespace sluarun {
namespace {

template <typename Body>
Body* as(PendingRequest& entry) {
    return std::get_if<Body>(&entry.request.body);
}

/// What a request is answered when the supervisor does not answer it.
Reply::Body failure(const Request& request, const Outcome& outcome, bool drain) {
    const std::string& message = outcome.message;
    return std::visit(
        Overloaded{
            [&](const request::StartJob& start) -> Reply::Body {
                const Sluid given = start.job.sluid();
                return StartResult{.sluid = given == Sluid::none ? start.spare_sluid : given,
                                   .code = slurm_error,
                                   .teardown_needed = outcome.ending != Ending::not_run,
                                   .ending = outcome.ending,
                                   .message = message,
                                   .why_not_run = outcome.why_not_run};
            },
            [&](const request::CompleteJob& complete) -> Reply::Body {
                return CompleteResult{complete.job.sluid(), slurm_error,
                                      drain && !complete.only_if_owed,
                                      std::string(complete.job.text("nodes")), message};
            },
            [&](const Call&) -> Reply::Body { return outcome; },
            [&](const auto&) -> Reply::Body { return reply::Refused{message}; },
        },
        request.body);
}

std::vector<RequestId> ids_of(const std::map<RequestId, PendingRequest>& entries) {
    return mapped(entries, [](const auto& entry) { return entry.first; });
}

} // namespace

request::Withdraw withdrawal_of(const Request& start, const StartResult& result, bool at_once) {
    return {std::get<request::StartJob>(start.body).job.job_id(), result.sluid, start.made_at,
            at_once};
}

RequestId PendingRequests::add(PendingRequest entry) {
    const RequestId id = entry.request.id = ++last_id_;
    entry.request.made_at = last_made_at_ = std::max(transport_.now(), last_made_at_ + Duration(1));
    entry.deadline = last_made_at_ + settings_.queue_timeout;
    PendingRequest& added = entries_.emplace_hint(entries_.end(), id, std::move(entry))->second;
    if (const auto* start = as<request::StartJob>(added))
        starts_.emplace(start->job.job_id(), id);
    // A supervisor that wakes must find what is owed, even if we are gone by then.
    const bool is_urgent = state_ == State::stalled &&
                           (as<request::Withdraw>(added) || as<request::CompleteJob>(added));
    if (closed_ && added.answer)
        fail(id, NotRun::withdrawn, "cancelled: the client is closing");
    else if (is_connected() || is_urgent)
        send(added);
    if (PendingRequest* left = find(id); left && !is_connected())
        wait(*left, cause_);
    return id;
}

PendingRequest* PendingRequests::find(RequestId id) {
    const auto found = entries_.find(id);
    return found == entries_.end() ? nullptr : &found->second;
}

void PendingRequests::send(PendingRequest& entry) {
    const std::string frame = encode(entry.request);
    if (frame.size() - frame_header_bytes > max_message_bytes) {
        entry.abandoned = true;
        return fail(
            entry.request.id, NotRun::refused,
            formatted("the request is over the limit of {} MiB", max_message_bytes / mebibyte));
    }
    waiting_.erase(entry.request.id);
    entry.sent = true;
    transport_.send(frame);
}

void PendingRequests::wait(PendingRequest& entry, const std::string& cause) {
    cause_ = cause;
    if (entry.answer)
        waiting_.insert(entry.request.id);
}

void PendingRequests::send_waiting(std::size_t count) {
    for (; is_connected() && count > 0 && !waiting_.empty(); --count)
        send(entries_.at(*waiting_.begin()));
}

void PendingRequests::job_ended(std::uint32_t job_id) {
    std::vector<RequestId> overtaken;
    for (auto [start, end] = starts_.equal_range(job_id); start != end; ++start) {
        PendingRequest& entry = entries_.at(start->second);
        entry.abandoned = true;
        if (state_ != State::away && !entry.sent)
            overtaken.push_back(start->second);
    }
    for (const RequestId id : overtaken)
        fail(id, NotRun::withdrawn, "not run: the job has ended");
}

/// Latest first, or the slot of each running call would go to a queued one.
void PendingRequests::cancel_all() {
    for (const RequestId id : std::views::reverse(ids_of(entries_)))
        cancel(id);
}

void PendingRequests::cancel(RequestId id) {
    PendingRequest* entry = find(id);
    // A teardown that nobody waits for is still owed.
    if (!entry || !entry->answer)
        return;
    // The supervisor must still hear that a job has ended, even if its host no longer waits.
    const auto* complete = as<request::CompleteJob>(*entry);
    entry->abandoned = !complete || complete->only_if_owed;
    if (!entry->sent || !is_connected())
        return fail(id, NotRun::withdrawn, "cancelled", Ending::cancelled);
    entry->cancelled = true;
    transport_.send(encode(Request{.id = id, .body = request::Cancel{}}));
}

void PendingRequests::matched(RequestId id, Sluid sluid) {
    PendingRequest* entry = find(id);
    if (!entry)
        return;
    entry->begun = true;
    // If it is sent again, it must not find a later run of the same job.
    if (auto* complete = as<request::CompleteJob>(*entry)) {
        complete->job.set("sluid", to_string(sluid));
        if (has_journal_)
            complete->unrecorded.reset();
    }
    if (auto* start = as<request::StartJob>(*entry))
        start->spare_sluid = sluid;
}

void PendingRequests::answered(RequestId id, Reply::Body body) {
    PendingRequest* entry = find(id);
    if (!entry)
        return;
    const auto* refusal = std::get_if<reply::Refused>(&body);
    entry->sent = false;
    if (refusal && refusal->retryable && !entry->abandoned)
        return wait(*entry, refusal->message);
    entry->abandoned = true;
    entry->may_drain = false; // No teardown has failed.
    if (refusal)
        return fail(id, refusal->retryable ? NotRun::queue_full : NotRun::refused,
                    refusal->message);
    conclude(id, std::move(body));
    send_waiting(1); // There may be room now.
}

void PendingRequests::connected(bool has_journal) {
    // The new supervisor could only fail such a start, and would not know why it is late.
    for (const RequestId id : std::vector(std::from_range, waiting_))
        if (as<request::StartJob>(entries_.at(id)))
            fail_if_overdue(id);
    state_ = State::connected;
    has_journal_ = has_journal;
    connected_at_ = transport_.now();
    waiting_.clear();
    for (const RequestId id : ids_of(entries_))
        if (PendingRequest& entry = entries_.at(id); !entry.sent)
            send(entry);
}

void PendingRequests::disconnected(const std::string& cause, bool passing) {
    // One outage has one deadline, even if the supervisor comes and goes during it.
    const bool is_new_outage =
        is_connected() && transport_.now() - connected_at_ > std::chrono::seconds(1);
    state_ = State::away;
    cause_ = cause;
    for (const RequestId id : ids_of(entries_)) {
        PendingRequest& entry = entries_.at(id);
        const bool was_sent = std::exchange(entry.sent, false);
        const bool is_complete = as<request::CompleteJob>(entry) != nullptr;
        auto* start = as<request::StartJob>(entry);
        entry.delivered = entry.delivered || was_sent;
        // Until now it was under way, not waiting for a supervisor.
        if (was_sent && ((is_new_outage && is_complete) || entry.has_waited))
            entry.deadline = transport_.now() + settings_.queue_timeout;
        if (start)
            start->waited = entry.deadline - settings_.queue_timeout - entry.request.made_at;
        if (!entry.answer)
            continue;
        // A teardown may be repeated. A setup may be asked for again only where a journal knows
        // whether it has run, and then undoes it first. Nothing else may.
        const bool repeatable =
            is_complete || (start && has_journal_ && (!entry.begun || entry.has_waited));
        if (was_sent && (!repeatable || entry.abandoned || entry.cancelled))
            fail(id, NotRun::no_supervisor, "lost: " + cause);
        else if (passing)
            wait(entry, cause);
        else
            fail(id, NotRun::no_supervisor, cause);
    }
}

void PendingRequests::stalled(const std::string& cause) {
    const bool is_new = std::exchange(state_, State::stalled) == State::connected;
    cause_ = cause;
    for (auto& [id, entry] : entries_) {
        if (is_new && entry.has_waited)
            entry.deadline = transport_.now() + settings_.queue_timeout;
        wait(entry, cause);
    }
}

void PendingRequests::tend() {
    for (const RequestId id : std::vector(std::from_range, waiting_))
        fail_if_overdue(id);
    constexpr std::size_t retries_at_once = 64;
    send_waiting(retries_at_once);
}

void PendingRequests::fail_if_overdue(RequestId id) {
    const PendingRequest& entry = entries_.at(id);
    if (entry.deadline > transport_.now())
        return;
    fail(id, is_connected() ? NotRun::queue_full : NotRun::no_supervisor,
         entry.sent || entry.delivered
             ? formatted("no answer within queue-timeout ({} s): {}",
                         decimal(to_seconds(settings_.queue_timeout)), cause_)
             : not_run_in_time(settings_.queue_timeout, cause_));
}

void PendingRequests::close() {
    closed_ = true;
    for (const RequestId id : ids_of(entries_))
        if (entries_.at(id).answer)
            fail(id, NotRun::withdrawn, "cancelled: the client is closing", Ending::cancelled);
}

void PendingRequests::fail(RequestId id, NotRun why, const std::string& message,
                           Ending if_delivered) {
    PendingRequest& entry = entries_.at(id);
    const bool may_have_run = entry.sent || entry.delivered;
    Reply::Body body =
        failure(entry.request,
                may_have_run ? Outcome::of(if_delivered, message) : Outcome::not_run(why, message),
                settings_.drain_on_failure && entry.may_drain && !closed_);
    if (as<request::CompleteJob>(entry) && !entry.abandoned) {
        // The host cannot wait any longer, but the supervisor is still told when it is back.
        waiting_.erase(id);
        entry.request.watched = entry.awaits_mode = false;
        if (const auto answer = std::exchange(entry.answer, nullptr))
            answer(entry.request, std::move(body));
        return;
    }
    if (const auto* result = std::get_if<StartResult>(&body); result && may_have_run)
        add({.request = {.body = withdrawal_of(entry.request, *result, false)}});
    else if (entry.sent)
        transport_.send(encode(Request{.id = id, .body = request::Cancel{}}));
    conclude(id, std::move(body));
}

void PendingRequests::conclude(RequestId id, Reply::Body body) {
    auto node = entries_.extract(id);
    PendingRequest& entry = node.mapped();
    waiting_.erase(id);
    if (const auto* start = as<request::StartJob>(entry)) {
        const auto [first, last] = starts_.equal_range(start->job.job_id());
        starts_.erase(std::find_if(first, last, [&](const auto& one) { return one.second == id; }));
    }
    if (entry.answer)
        entry.answer(entry.request, std::move(body));
}

} // namespace sluarun
