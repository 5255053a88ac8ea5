#include "client/ledger.hpp"

#include "protocol/frame.hpp"
#include "protocol/overloaded.hpp"
#include "protocol/switch_script.hpp"
#include "protocol/text.hpp"

namespace sluarun {
namespace {

template <typename Body>
Body* as(Ledger::Entry& entry) {
    return std::get_if<Body>(&entry.request.body);
}

/// What a request is answered when the supervisor does not answer it.
Reply::Body failure(const Request& request, Ending ending, const std::string& message, bool drain) {
    return std::visit(
        Overloaded{
            [&](const request::StartJob& start) -> Reply::Body {
                const Sluid given = start.job.sluid();
                return StartResult{.sluid = given == Sluid::none ? start.spare_sluid : given,
                                   .code = slurm_error,
                                   .teardown_needed = ending != Ending::not_run,
                                   .ending = ending,
                                   .message = message};
            },
            [&](const request::CompleteJob& complete) -> Reply::Body {
                return CompleteResult{complete.job.sluid(), slurm_error,
                                      drain && !complete.only_if_owed,
                                      std::string(complete.job.text("nodes")), message};
            },
            [&](const Call&) -> Reply::Body { return Outcome::of(ending, message); },
            [&](const auto&) -> Reply::Body { return reply::Refused{message}; },
        },
        request.body);
}

std::vector<RequestId> ids_of(const std::map<RequestId, Ledger::Entry>& entries) {
    std::vector<RequestId> ids;
    ids.reserve(entries.size());
    for (const auto& [id, entry] : entries)
        ids.push_back(id);
    return ids;
}

} // namespace

request::Withdraw withdrawal_of(const Request& start, const StartResult& result, bool at_once) {
    return {std::get<request::StartJob>(start.body).job.job_id(), result.sluid, start.made_at,
            at_once};
}

RequestId Ledger::add(Entry entry) {
    const RequestId id = entry.request.id = ++last_id_;
    entry.request.made_at = last_made_at_ = std::max(around_.now(), last_made_at_ + Duration(1));
    entry.deadline = last_made_at_ + settings_.queue_timeout;
    Entry& added = entries_.emplace_hint(entries_.end(), id, std::move(entry))->second;
    if (const auto* start = as<request::StartJob>(added))
        starts_.emplace(start->job.job_id(), id);
    // A supervisor that wakes must find what is owed, even if we are gone by then.
    const bool is_urgent = state_ == State::stalled &&
                           (as<request::Withdraw>(added) || as<request::CompleteJob>(added));
    if (closed_ && added.answer)
        fail(id, "cancelled: the client is closing");
    else if (is_connected() || is_urgent)
        send(added);
    if (Entry* left = find(id); left && !is_connected())
        wait(*left, cause_);
    return id;
}

Ledger::Entry* Ledger::find(RequestId id) {
    const auto found = entries_.find(id);
    return found == entries_.end() ? nullptr : &found->second;
}

void Ledger::send(Entry& entry) {
    const std::string frame = encode(entry.request);
    if (frame.size() - frame_header_bytes > max_message_bytes) {
        entry.abandoned = true;
        return fail(entry.request.id, formatted("the request is over the limit of {} MiB",
                                                max_message_bytes / mebibyte));
    }
    waiting_.erase(entry.request.id);
    entry.sent = true;
    around_.send(frame);
}

void Ledger::wait(Entry& entry, const std::string& cause) {
    cause_ = cause;
    if (entry.answer)
        waiting_.insert(entry.request.id);
}

void Ledger::send_waiting(std::size_t count) {
    for (; is_connected() && count > 0 && !waiting_.empty(); --count)
        send(entries_.at(*waiting_.begin()));
}

void Ledger::job_ended(std::uint32_t job_id) {
    std::vector<RequestId> overtaken;
    for (auto [start, end] = starts_.equal_range(job_id); start != end; ++start) {
        Entry& entry = entries_.at(start->second);
        entry.abandoned = true;
        if (state_ != State::away && !entry.sent)
            overtaken.push_back(start->second);
    }
    for (const RequestId id : overtaken)
        fail(id, "not run: the job has ended");
}

void Ledger::cancel(RequestId id) {
    Entry* entry = find(id);
    // A teardown that nobody waits for is still owed.
    if (!entry || !entry->answer)
        return;
    // The supervisor must still hear that a job has ended, even if its host no longer waits.
    const auto* complete = as<request::CompleteJob>(*entry);
    entry->abandoned = !complete || complete->only_if_owed;
    if (!entry->sent || !is_connected())
        return fail(id, "cancelled", Ending::cancelled);
    entry->cancelled = true;
    around_.send(encode(Request{.id = id, .body = request::Cancel{}}));
}

void Ledger::matched(RequestId id, Sluid sluid) {
    Entry* entry = find(id);
    if (!entry)
        return;
    entry->begun = true;
    // If it is sent again, it must not find a later run of the same job.
    if (auto* complete = as<request::CompleteJob>(*entry))
        complete->job.set("sluid", to_string(sluid));
    if (auto* start = as<request::StartJob>(*entry))
        start->spare_sluid = sluid;
}

void Ledger::answered(RequestId id, Reply::Body body) {
    Entry* entry = find(id);
    if (!entry)
        return;
    const auto* refusal = std::get_if<reply::Refused>(&body);
    entry->sent = false;
    if (refusal && refusal->retryable && !entry->abandoned)
        return wait(*entry, refusal->message);
    entry->abandoned = true;
    entry->may_drain = false; // No teardown has failed.
    if (refusal)
        return fail(id, refusal->message);
    conclude(id, std::move(body));
    send_waiting(1); // There may be room now.
}

void Ledger::connected(bool journalled) {
    state_ = State::connected;
    journalled_ = journalled;
    connected_at_ = around_.now();
    waiting_.clear();
    for (const RequestId id : ids_of(entries_))
        if (Entry& entry = entries_.at(id); !entry.sent)
            send(entry);
}

void Ledger::disconnected(const std::string& cause, bool passing) {
    // One outage has one deadline, even if the supervisor comes and goes during it.
    const bool is_new_outage =
        is_connected() && around_.now() - connected_at_ > std::chrono::seconds(1);
    state_ = State::away;
    cause_ = cause;
    for (const RequestId id : ids_of(entries_)) {
        Entry& entry = entries_.at(id);
        const bool was_sent = std::exchange(entry.sent, false);
        const bool is_complete = as<request::CompleteJob>(entry) != nullptr;
        entry.delivered = entry.delivered || was_sent;
        if (is_new_outage && was_sent && is_complete) // Until now it was under way, not waiting.
            entry.deadline = around_.now() + settings_.queue_timeout;
        if (!entry.answer)
            continue;
        // A teardown may be repeated. A setup may be asked for again only where a journal knows
        // whether it has run, and nothing else at all.
        const bool repeatable =
            is_complete || (as<request::StartJob>(entry) && journalled_ && !entry.begun);
        if (was_sent && (!repeatable || entry.abandoned || entry.cancelled))
            fail(id, "lost: " + cause);
        else if (passing)
            wait(entry, cause);
        else
            fail(id, cause);
    }
}

void Ledger::stalled(const std::string& cause) {
    state_ = State::stalled;
    cause_ = cause;
    for (auto& [id, entry] : entries_)
        wait(entry, cause);
}

void Ledger::tend() {
    std::vector<RequestId> overdue;
    const RequestTime now = around_.now();
    std::ranges::copy_if(waiting_, std::back_inserter(overdue),
                         [&](RequestId id) { return entries_.at(id).deadline <= now; });
    for (const RequestId id : overdue) {
        const Entry& entry = entries_.at(id);
        fail(id, entry.sent || entry.delivered
                     ? formatted("no answer within queue-timeout ({} s): {}",
                                 decimal(to_seconds(settings_.queue_timeout)), cause_)
                     : not_run_in_time(settings_.queue_timeout, cause_));
    }
    constexpr std::size_t retries_at_once = 64;
    send_waiting(retries_at_once);
}

void Ledger::close() {
    closed_ = true;
    for (const RequestId id : ids_of(entries_))
        if (entries_.at(id).answer)
            fail(id, "cancelled: the client is closing", Ending::cancelled);
}

void Ledger::fail(RequestId id, const std::string& message, Ending if_delivered) {
    Entry& entry = entries_.at(id);
    const bool may_have_run = entry.sent || entry.delivered;
    Reply::Body body = failure(entry.request, may_have_run ? if_delivered : Ending::not_run,
                               message, settings_.drain_on_failure && entry.may_drain && !closed_);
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
        around_.send(encode(Request{.id = id, .body = request::Cancel{}}));
    conclude(id, std::move(body));
}

void Ledger::conclude(RequestId id, Reply::Body body) {
    auto node = entries_.extract(id);
    Entry& entry = node.mapped();
    waiting_.erase(id);
    if (const auto* start = as<request::StartJob>(entry)) {
        const auto [first, last] = starts_.equal_range(start->job.job_id());
        starts_.erase(std::find_if(first, last, [&](const auto& one) { return one.second == id; }));
    }
    if (entry.answer)
        entry.answer(entry.request, std::move(body));
}

} // namespace sluarun
