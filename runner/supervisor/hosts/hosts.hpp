// All connected clients: admits them, passes on their requests, and tells them the news.
#pragma once

#include "runner/supervisor/hosts/session.hpp"
#include "runner/supervisor/log/log.hpp"

namespace sluarun {

struct SessionHandlers {
    std::function<void(Session&, Request)> request;
    std::function<void(Session&)> left;
};

class Hosts {
public:
    Hosts(Loop& loop, const Settings& settings, Log& log, SessionHandlers handlers);

    /// Returns the session's id.
    std::uint64_t admit(Descriptor socket);
    void disconnect_all() { sessions_.clear(); }
    /// What the clients say is wrong with them.
    std::vector<std::string> faults() const;

    /// To every client that mirrors the runs, but the one given.
    void broadcast(const Reply::Body& news, std::uint64_t except = 0);

    // The supplier is the host that knows which jobs are alive.
    bool has_supplier() const { return supplier() != nullptr; }
    /// `then` gets nothing if no complete list could be had.
    void fetch_jobs(std::function<void(std::optional<JobList>)> then);
    void report_bad_nodes(std::vector<BadNode> nodes);

    /// A supplier's answer to `fetch_jobs`.
    void jobs_arrived(RequestId round, std::optional<JobList> list);

private:
    Session* supplier() const;
    void closed(std::uint64_t id, std::string_view reason);

    Loop& loop_;
    const Settings& settings_;
    Log& log_;
    SessionHandlers handlers_;
    std::map<std::uint64_t, std::shared_ptr<Session>> sessions_;
    std::uint64_t last_id_ = 0;

    RequestId round_ = 0;
    std::function<void(std::optional<JobList>)> on_jobs_;
    Timer jobs_deadline_;
};

} // namespace sluarun
