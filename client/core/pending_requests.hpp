// The requests that have no answer yet. It decides which may be sent again after a failure, for how
// long, and what the host is told otherwise. Not locked, and without I/O or a clock of its own.
//
// What it tells the host must come true: a start that it fails after sending it is withdrawn, and a
// complete that it fails is still delivered.
#pragma once

#include "protocol/messages/messages.hpp"
#include "protocol/settings/settings.hpp"

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

namespace sluarun {

struct PendingRequest {
    Request request;

    /// Gets the type of reply that the request calls for, or Refused if it is an admin's.
    std::function<void(const Request&, Reply::Body)> answer;
    std::shared_ptr<std::function<void(const Progress&)>> watcher;
    std::optional<CallStarted> shown_call; // The watcher has seen it start, but not end.

    bool may_drain = true;    // A complete whose failure should drain its nodes.
    bool sent = false;        // On the present connection.
    bool delivered = false;   // Some supervisor may have acted on it.
    bool begun = false;       // A start whose setup is known to have begun.
    bool has_waited = false;  // Out trouble, which a restart of the supervisor must not end.
    bool cancelled = false;   // And the supervisor has been told so.
    bool abandoned = false;   // Not to be sent again.
    bool awaits_mode = false; // A complete that was told to block for want of knowing better.
    RequestTime deadline{};   // Of its wait for room or for a supervisor.
};

class PendingRequests {
public:
    struct Transport {
        std::function<void(std::string_view frame)> send; // Dropped if there is no connection.
        std::function<RequestTime()> now;
    };

    PendingRequests(const Settings& settings, Transport transport)
        : settings_(settings), transport_(std::move(transport)) {}

    RequestId add(PendingRequest entry);
    PendingRequest* find(RequestId id);
    const std::map<RequestId, PendingRequest>& entries() const { return entries_; }

    bool is_starting(std::uint32_t job_id) const { return starts_.contains(job_id); }

    /// A start that is not under way must not overtake its job's complete.
    void job_ended(std::uint32_t job_id);

    void cancel(RequestId id);
    void cancel_all();
    void matched(RequestId id, Sluid sluid);
    void answered(RequestId id, Reply::Body body);

    void connected(bool has_journal);

    /// Unless `passing`, nothing waits for the next connection.
    void disconnected(const std::string& cause, bool passing);

    /// The connected supervisor is silent, but may yet read what it was sent. `connected` follows
    /// if it does.
    void stalled(const std::string& cause);

    bool is_connected() const { return state_ == State::connected; }

    /// Sends what may be tried again, and fails what has waited too long.
    void tend();
    bool needs_tending() const { return !waiting_.empty(); }

    /// Fails everything, now and from now on. What needs no answer is still sent.
    void close();

private:
    enum class State { away, connected, stalled };

    void send(PendingRequest& entry);
    void wait(PendingRequest& entry, const std::string& cause);
    void send_waiting(std::size_t count);
    void fail(RequestId id, NotRun why, const std::string& message,
              Ending if_delivered = Ending::lost);
    void fail_if_overdue(RequestId id);
    void conclude(RequestId id, Reply::Body body);

    const Settings& settings_;
    const Transport transport_;
    std::map<RequestId, PendingRequest> entries_;
    std::set<RequestId> waiting_; // For room or a supervisor, with someone waiting for the answer.
    std::unordered_multimap<std::uint32_t, RequestId> starts_;
    RequestId last_id_ = 0;
    RequestTime last_made_at_{};
    std::string cause_ = "the supervisor has not answered";
    RequestTime connected_at_{};
    State state_ = State::away;
    bool has_journal_ = false;
    bool closed_ = false;
};

/// Takes back `start`, whose answer was `result`.
request::Withdraw withdrawal_of(const Request& start, const StartResult& result, bool at_once);

} // namespace sluarun
