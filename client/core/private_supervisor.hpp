// A supervisor that this host started for itself, and that ends when its socket closes.
#pragma once

#include "client/options.hpp"
#include "protocol/posix/descriptor.hpp"

namespace sluarun {

class PrivateSupervisor {
public:
    /// Works whether the host ignores, blocks or reaps SIGCHLD, and does not copy its memory.
    /// `is_first` holds until one has accepted the client. `scratch_journal` is made if one is
    /// needed, and is for the next supervisor too.
    static Result<PrivateSupervisor> start(const ClientOptions& options, bool is_first,
                                           Descriptor& scratch_journal);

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
