// Keeps a connection to the supervisor: makes it, reads from it, and makes it again when it ends.
#pragma once

#include "client/host_log.hpp"
#include "client/private_supervisor.hpp"

namespace sluarun {

class Link {
public:
    /// Called on the link's strand.
    class Listener {
    public:
        virtual void link_opened() = 0;
        virtual void heard(Reply reply) = 0;

        /// Also when it could not be opened. Nothing of a private supervisor is left by now.
        virtual void link_closed(const ConnectFailure& cause) = 0;

        /// While this is false nothing is read.
        virtual bool can_listen() const = 0;

    protected:
        ~Listener() = default;
    };

    /// Once it has been opened, `threads` must be finished before it is destroyed.
    Link(const ClientOptions& options, Threads& threads, HostLog& log, Listener& listener);
    ~Link();

    void open();

    /// For good. No call to the listener follows its return.
    void close();

    // Any thread may call these, and none blocks.

    /// Dropped if the link is not open.
    void send(std::string_view frame);

    /// Ends a private supervisor that has stopped answering.
    void give_up(std::string cause);

    /// Runs `work` on the link's strand, unless it has been closed.
    void after(Duration delay, std::function<void()> work);

private:
    class State;
    std::unique_ptr<State> state_;
};

} // namespace sluarun
