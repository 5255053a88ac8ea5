// The requests that have no answer yet. It decides which may be sent again after a failure, for how
// long, and what the host is told otherwise. Not locked.
#pragma once

#include "client/link.hpp"

#include <map>
#include <set>
#include <unordered_map>

namespace sluarun {

class Ledger {
public:
    struct Entry {
        Request request;

        /// Gets the type of reply that the request calls for, or Refused if it is an admin's.
        std::function<void(const Request&, Reply::Body)> answer;
        std::shared_ptr<std::function<void(const Progress&)>> watcher;
        std::optional<CallStarted> shown_call; // The watcher has seen it start, but not end.

        bool sent = false;
        bool begun = false;       // A start whose setup may have run.
        bool abandoned = false;   // Cancelled, or a start whose job has ended: never send it again.
        bool awaits_mode = false; // A complete that was told to block for want of knowing better.
        std::optional<std::chrono::steady_clock::time_point> deadline;
    };

    Ledger(const Settings& settings, Link& link) : settings_(settings), link_(link) {}

    RequestId add(Entry entry);
    Entry* find(RequestId id);
    const std::map<RequestId, Entry>& entries() const { return entries_; }

    bool is_starting(std::uint32_t job_id) const { return starts_.contains(job_id); }

    /// A start that still waits for room must not overtake its job's complete.
    void job_ended(std::uint32_t job_id);

    void cancel(RequestId id);
    void matched(RequestId id, Sluid sluid);
    void answered(RequestId id, Reply::Body body);

    void connected(bool journalled);
    void disconnected(const ConnectFailure& cause);
    bool is_connected() const { return connected_; }
    bool is_journalled() const { return journalled_; }

    /// Sends what may be tried again, and fails what has waited too long.
    void tend();
    bool needs_tending() const { return !waiting_.empty(); }

    /// Fails everything, now and from now on.
    void close();

private:
    void send(Entry& entry);
    void wait(Entry& entry, const std::string& cause);
    void send_waiting(std::size_t count);
    void fail(RequestId id, Ending ending, const std::string& message);
    void conclude(RequestId id, Reply::Body body);

    const Settings& settings_;
    Link& link_;
    std::map<RequestId, Entry> entries_;
    std::set<RequestId> waiting_; // Not sent, and with someone waiting for the answer.
    std::unordered_multimap<std::uint32_t, RequestId> starts_;
    RequestId last_id_ = 0;
    std::string cause_ = "the supervisor has not answered";
    std::chrono::steady_clock::time_point connected_at_;
    bool connected_ = false;
    bool journalled_ = false;
    bool closed_ = false;
};

} // namespace sluarun
