#include "client/ledger.hpp"

#include "protocol/frame.hpp"
#include "protocol/overloaded.hpp"
#include "protocol/switch_script.hpp"
#include "protocol/text.hpp"

namespace sluarun {
namespace {

using Clock = std::chrono::steady_clock;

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

RequestId Ledger::add(Entry entry) {
    const RequestId id = entry.request.id = ++last_id_;
    Entry& added = entries_.emplace_hint(entries_.end(), id, std::move(entry))->second;
    if (const auto* start = as<request::StartJob>(added))
        starts_.emplace(start->job.job_id(), id);
    if (closed_)
        fail(id, Ending::not_run, "cancelled: the client is closing");
    else if (connected_)
        send(added);
    else
        wait(added, cause_);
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
        return fail(
            entry.request.id, Ending::not_run,
            formatted("the request is over the limit of {} MiB", max_message_bytes / mebibyte));
    }
    waiting_.erase(entry.request.id);
    entry.sent = true;
    link_.send(frame);
}

void Ledger::wait(Entry& entry, const std::string& cause) {
    cause_ = cause;
    entry.sent = false;
    entry.deadline = entry.deadline.value_or(Clock::now() + settings_.queue_timeout);
    if (entry.answer)
        waiting_.insert(entry.request.id);
}

void Ledger::send_waiting(std::size_t count) {
    for (; connected_ && count > 0 && !waiting_.empty(); --count)
        send(entries_.at(*waiting_.begin()));
}

void Ledger::job_ended(std::uint32_t job_id) {
    std::vector<RequestId> overtaken;
    for (auto [start, end] = starts_.equal_range(job_id); start != end; ++start) {
        Entry& entry = entries_.at(start->second);
        entry.abandoned = entry.abandoned || entry.sent;
        if (connected_ && !entry.sent)
            overtaken.push_back(start->second);
    }
    for (const RequestId id : overtaken)
        fail(id, Ending::not_run, "not run: the job has ended");
}

void Ledger::cancel(RequestId id) {
    Entry* entry = find(id);
    // A teardown that nobody waits for is still owed.
    if (!entry || !entry->answer)
        return;
    // The supervisor must still hear that a job has ended, even if its host no longer waits.
    const auto* complete = as<request::CompleteJob>(*entry);
    entry->abandoned = entry->sent || !complete || complete->only_if_owed;
    if (entry->sent)
        link_.send(encode(Request{.id = id, .body = request::Cancel{}}));
    else
        fail(id, Ending::not_run, "cancelled");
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
    if (refusal && refusal->retryable && !entry->abandoned)
        return wait(*entry, refusal->message);
    entry->abandoned = true;
    if (refusal) // No teardown has failed, so there is no cause to drain.
        return conclude(id, failure(entry->request, Ending::not_run, refusal->message, false));
    conclude(id, std::move(body));
    send_waiting(1); // There may be room now.
}

void Ledger::connected(bool journalled) {
    connected_ = true;
    journalled_ = journalled;
    connected_at_ = Clock::now();
    for (const RequestId id : ids_of(entries_))
        send(entries_.at(id));
}

void Ledger::disconnected(const ConnectFailure& cause) {
    // One outage has one deadline, even if the supervisor comes and goes during it.
    const bool is_new_outage = connected_ && Clock::now() - connected_at_ > std::chrono::seconds(1);
    connected_ = false;
    cause_ = cause.message;
    for (const RequestId id : ids_of(entries_)) {
        Entry& entry = entries_.at(id);
        if (is_new_outage && entry.sent)
            entry.deadline.reset();
        // A teardown may be repeated. A setup may be asked for again only where a journal knows
        // whether it has run, and nothing else at all.
        const bool repeatable = as<request::CompleteJob>(entry) ||
                                (as<request::StartJob>(entry) && journalled_ && !entry.begun);
        if (entry.sent && (!repeatable || entry.abandoned))
            fail(id, Ending::lost, "lost: " + cause.message);
        else if (cause.retryable)
            wait(entry, cause.message);
        else
            fail(id, entry.sent ? Ending::lost : Ending::not_run, cause.message);
    }
}

void Ledger::tend() {
    std::vector<RequestId> overdue;
    const auto now = Clock::now();
    std::ranges::copy_if(waiting_, std::back_inserter(overdue),
                         [&](RequestId id) { return entries_.at(id).deadline <= now; });
    for (const RequestId id : overdue)
        fail(id, Ending::not_run,
             formatted("not run within queue-timeout ({} s): {}",
                       to_seconds(settings_.queue_timeout), cause_));
    constexpr std::size_t retries_at_once = 64;
    send_waiting(retries_at_once);
}

void Ledger::close() {
    closed_ = true;
    for (const RequestId id : ids_of(entries_))
        fail(id, entries_.at(id).sent ? Ending::cancelled : Ending::not_run,
             "cancelled: the client is closing");
}

void Ledger::fail(RequestId id, Ending ending, const std::string& message) {
    Entry& entry = entries_.at(id);
    Reply::Body body =
        failure(entry.request, ending, message, settings_.drain_on_failure && !closed_);
    if (!as<request::CompleteJob>(entry) || entry.abandoned || closed_)
        return conclude(id, std::move(body));

    // The host cannot wait any longer, but the supervisor is still told when it is back.
    waiting_.erase(id);
    entry.sent = entry.request.watched = entry.awaits_mode = false;
    if (const auto answer = std::exchange(entry.answer, nullptr))
        answer(entry.request, std::move(body));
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
