// Keeps a connection to the supervisor: makes it, reads from it, and makes it again when it ends.
#pragma once

#include "client/core/host_log.hpp"
#include "client/core/private_supervisor.hpp"
#include "protocol/messages/messages.hpp"

namespace sluarun {

/// Called on the link's strand.
class LinkEvents {
public:
    virtual void link_opened() = 0;
    virtual void heard(Reply reply) = 0;

    /// Also when it could not be opened. Nothing of a private supervisor is left by now.
    virtual void link_closed(const Error& cause) = 0;

    /// While this is false nothing is read.
    virtual bool can_listen() const = 0;

protected:
    ~LinkEvents() = default;
};

class Link {
public:
    virtual ~Link() = default;

    virtual void open() = 0;

    /// For good. No event follows its return.
    virtual void close() = 0;

    // Any thread may call these, and none blocks.

    /// Dropped if the link is not open.
    virtual void send(std::string_view frame) = 0;

    /// Ends a private supervisor that has stopped answering.
    virtual void give_up(std::string cause) = 0;

    /// Runs `work` on the link's strand, unless it has been closed.
    virtual void after(Duration delay, std::function<void()> work) = 0;
};

/// Once it has been opened, `threads` must be finished before it is destroyed.
std::unique_ptr<Link> make_link(const ClientOptions& options, Threads& threads, HostLog& log,
                                LinkEvents& events);

} // namespace sluarun
