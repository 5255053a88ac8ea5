// A supervisor that this host started for itself, and that ends when its socket closes.
#pragma once

#include "client/options.hpp"
#include "protocol/descriptor.hpp"

namespace sluarun {

struct ConnectFailure {
    std::string message;
    bool retryable = false; // The cause may well be gone in a moment.
};

class PrivateSupervisor {
public:
    /// Works whether the host ignores, blocks or reaps SIGCHLD, and does not copy its memory.
    /// `is_first` holds until one has accepted the client.
    static std::variant<PrivateSupervisor, ConnectFailure> start(const ClientOptions& options,
                                                                 bool is_first);

    Descriptor socket;
    Descriptor log; // Its standard error.

    void kill() const;

    /// For after its socket has closed. Returns when it and all below it have ended, or have
    /// been given up on.
    void await_end(Duration kill_wait) const;

private:
    void signal(int number) const;
    void reap() const;

    Descriptor process_;  // A pidfd, since a host that reaps may free the pid at any time.
    Descriptor lifeline_; // Hangs up once the supervisor and its fork server are both gone.
};

} // namespace sluarun
