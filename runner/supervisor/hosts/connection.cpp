#include "runner/supervisor/hosts/connection.hpp"

#include <poll.h>

namespace sluarun {
namespace {

// As unread replies pile up: output waits, then requests do, and at last the client is dropped.
constexpr std::size_t congested_bytes = 128 * kibibyte;
constexpr std::size_t paused_bytes = 16 * mebibyte;
constexpr std::size_t dropped_bytes = 1024 * mebibyte;

constexpr int requests_per_round = 64;

} // namespace

Connection::Connection(Loop& loop, Descriptor socket, ConnectionHandlers handlers)
    : socket_(loop, std::move(socket)), handlers_(std::move(handlers)), receive_soon_(loop),
      flush_soon_(loop) {
    outbox_.add(encode(Version{}));
    flush();
    socket_.when_readable([this] { receive(); });
}

void Connection::receive() {
    bool has_read = false;
    for (int count = 0; count < requests_per_round && !closed_; ++count) {
        paused_ = outbox_.unsent() > paused_bytes;
        if (paused_)
            return;
        auto request = inbox_.next();
        if (!request)
            return close(request.error().message);
        if (*request) {
            RequestTime& made_at = (*request)->made_at;
            made_at = std::clamp<Duration>(made_at, {}, Clock::now().time_since_epoch());
            handlers_.request(std::move(**request));
            continue;
        }
        const auto bytes = std::exchange(has_read, true) ? "" : socket_.read();
        if (!bytes)
            return close({});
        if (bytes->empty())
            return socket_.when_readable([this] { receive(); });
        inbox_.feed(*bytes);
    }
    if (!closed_)
        receive_soon_.start({}, [this] { receive(); });
}

void Connection::send(const Reply& reply) {
    if (closed_)
        return;
    if (outbox_.unsent() == 0)
        flush_soon_.start({}, [this] { flush(); });
    outbox_.add(encode(reply));
    if (outbox_.unsent() > dropped_bytes)
        close("it does not read its replies");
}

void Connection::answer(const Reply& reply) {
    send(reply);
    if (!socket_full_)
        flush();
}

bool Connection::congested() const {
    return !closed_ && outbox_.unsent() > congested_bytes;
}

bool Connection::has_hung_up() const {
    pollfd state{socket_.get()};
    return ::poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
}

void Connection::flush() {
    flush_soon_.cancel();
    outbox_.send_to(socket_.get());
    socket_full_ = outbox_.unsent() > 0;
    if (socket_full_)
        socket_.when_writable([this] { flush(); });
    if (paused_ && !closed_)
        receive_soon_.start({}, [this] { receive(); });
}

void Connection::close(std::string reason) {
    if (!std::exchange(closed_, true))
        receive_soon_.start(
            {}, [closed = handlers_.closed, reason = std::move(reason)] { closed(reason); });
}

} // namespace sluarun
