// One client's socket: requests in, replies out. Whatever the client does costs only this.
#pragma once

#include "protocol/frame.hpp"
#include "protocol/messages.hpp"
#include "runner/supervisor/loop.hpp"

namespace sluarun {

class Connection {
public:
    struct Handlers {
        std::function<void(Request)> request;

        /// Once, from the loop. The reason is empty if the client simply left.
        std::function<void(std::string_view reason)> closed;
    };

    Connection(Loop& loop, Descriptor socket, Handlers handlers);

    /// Goes out with the next answer, or at the end of this round of the loop.
    void send(const Reply& reply);

    /// Goes out now, unless the loop is batching.
    void answer(const Reply& reply);

    /// The client is behind with reading.
    bool congested() const;

    /// The client has gone, though requests of its may still be waiting to be read.
    bool has_hung_up() const;

private:
    void receive();
    void take(std::string_view payload);
    void flush();
    void close(std::string reason);

    const Loop& loop_;
    Watch socket_;
    Handlers handlers_;
    FrameReader frames_{max_frame_bytes};
    Outbox outbox_;
    bool greeted_ = false;
    bool socket_full_ = false;
    bool paused_ = false;
    bool closed_ = false;
    Timer receive_soon_;
    Timer flush_soon_;
};

} // namespace sluarun
