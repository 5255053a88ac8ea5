// One client's socket: requests in, replies out. Whatever the client does costs only this.
#pragma once

#include "protocol/messages/messages.hpp"
#include "protocol/wire/frame.hpp"
#include "runner/supervisor/io/loop.hpp"

namespace sluarun {

struct ConnectionHandlers {
    std::function<void(Request)> request;

    /// Once, from the loop. The reason is empty if the client simply left.
    std::function<void(std::string_view reason)> closed;
};

class Connection {
public:
    Connection(Loop& loop, Descriptor socket, ConnectionHandlers handlers);

    /// Goes out with the next answer, or at the end of this round of the loop.
    void send(const Reply& reply);

    /// Goes out now.
    void answer(const Reply& reply);

    /// The client is behind with reading.
    bool congested() const;

    /// The client has gone, though requests of its may still be waiting to be read.
    bool has_hung_up() const;

private:
    void receive();

    void flush();
    void close(std::string reason);

    Watch socket_;
    ConnectionHandlers handlers_;
    Inbox<Request> inbox_{decode_request, max_frame_bytes, check_version};
    Outbox outbox_;

    bool socket_full_ = false;
    bool paused_ = false;
    bool closed_ = false;
    Timer receive_soon_;
    Timer flush_soon_;
};

} // namespace sluarun
