#include "client/core/link.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"
#include "protocol/posix/random.hpp"
#include "protocol/wire/frame.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <mutex>

namespace sluarun {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using boost::system::error_code;
using Socket = asio::posix::stream_descriptor;

namespace {

Result<Descriptor> connect_to(const std::filesystem::path& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (path.native().copy(address.sun_path, sizeof address.sun_path) == sizeof address.sun_path)
        errno = ENAMETOOLONG;
    else if (socket &&
             ::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0)
        return socket;
    const int error = errno;
    return Error{formatted("no supervisor at {}: {}", printable(path.native()), error_text(error)),
                 error != EACCES && error != ENAMETOOLONG};
}

Inbox<Reply> new_inbox() {
    return {decode_reply, max_frame_bytes, check_version};
}

class SocketLink final : public Link {
public:
    SocketLink(const ClientOptions& options, Threads& threads, HostLog& log, LinkEvents& events)
        : options_(options), strand_(threads), log_(log), events_(events),
          socket_(threads.context()) {}

    void after(Duration delay, Strand::Work work) override {
        strand_.after(delay, [this, work = std::move(work)] { closed_ ? void() : work(); });
    }

    void open() override {
        strand_.post([this] { connect(); });
    }

    void close() override {
        strand_.post([this] {
            closed_ = true;
            send_the_rest();
            disconnect({});
        });
        strand_.catch_up();
    }

    void give_up(std::string cause) override {
        strand_.post([this, cause = std::move(cause)] {
            if (supervisor_)
                supervisor_->kill();
            if (socket_.is_open())
                disconnect({cause, true});
        });
    }

    void send(std::string_view frame) override {
        const std::lock_guard lock(mutex_);
        if (!socket_.is_open())
            return;
        const bool was_idle = outbox_.unsent() == 0;
        outbox_.add(frame);
        if (was_idle)
            flush();
    }

private:
    void connect() {
        connected_at_ = std::chrono::steady_clock::now();
        auto socket = reach_supervisor();
        if (!socket)
            return disconnect(socket.error());
        {
            const std::lock_guard lock(mutex_);
            socket_.assign(socket->release());
            socket_.non_blocking(true);
            outbox_.add(encode(Version{}));
            flush();
        }
        events_.link_opened();
        read();
    }

    void disconnect(const Error& cause) {
        {
            const std::lock_guard lock(mutex_);
            // A child that the host has forked may hold a copy, which would hide our leaving.
            if (socket_.is_open())
                ::shutdown(socket_.native_handle(), SHUT_RDWR);
            error_code ignored;
            socket_.close(ignored); // NOLINT(bugprone-unused-return-value)
            outbox_ = {};
            ++generation_;
        }
        inbox_ = new_inbox();
        if (const auto supervisor = std::exchange(supervisor_, std::nullopt))
            supervisor->await_end(options_.settings.kill_wait);
        if (closed_)
            return;
        // Its host would kill a successor too, and may wait until none is left.
        if (options_.detached)
            return events_.link_closed({cause.message, false});
        events_.link_closed(cause);
        const bool lasted = std::chrono::steady_clock::now() - connected_at_ > 2s;
        pause_ = lasted ? 0ms : std::clamp<Duration>(2 * pause_, 5ms, 1s);
        after(with_jitter(pause_), [this] { connect(); });
    }

    Result<Descriptor> reach_supervisor() {
        const auto fillers = occupy_standard_descriptors();
        if (!options_.settings.socket.empty())
            return connect_to(options_.settings.socket);
        auto started = PrivateSupervisor::start(options_, !ever_accepted_, scratch_journal_);
        if (!started)
            return started.error();
        supervisor_ = *std::move(started);
        log_.relay(std::move(supervisor_->log));
        return std::move(supervisor_->socket);
    }

    /// It may hold the withdrawal of a start that the supervisor has read.
    void send_the_rest() {
        const auto deadline = std::chrono::steady_clock::now() + 2s;
        const std::lock_guard lock(mutex_);
        while (outbox_.unsent() > 0 && std::chrono::steady_clock::now() < deadline) {
            pollfd room{socket_.native_handle(), POLLOUT};
            ::poll(&room, 1, 100);
            outbox_.send_to(socket_.native_handle());
        }
    }

    /// With the mutex held. The host's own thread writes if it can, which saves a wake-up.
    void flush() {
        outbox_.send_to(socket_.native_handle());
        if (outbox_.unsent() > 0)
            socket_.async_wait(Socket::wait_write, [this, generation = generation_](error_code) {
                const std::lock_guard lock(mutex_);
                if (generation == generation_)
                    flush();
            });
    }

    void read() {
        const std::uint64_t generation = generation_;
        if (!events_.can_listen())
            return after(1ms, [=, this] { generation == generation_ ? read() : void(); });
        const std::lock_guard lock(mutex_);
        socket_.async_read_some(asio::buffer(chunk_), [=, this](error_code, std::size_t size) {
            strand_.dispatch([=, this] { generation == generation_ ? received(size) : void(); });
        });
    }

    void received(std::size_t size) {
        inbox_.feed({chunk_.data(), size});
        const auto failure = size == 0 ? Error{"the supervisor has gone", true} : deliver();
        failure ? disconnect(*failure) : read();
    }

    std::optional<Error> deliver() {
        while (true) {
            auto reply = inbox_.next();
            if (!reply || !*reply)
                return reply ? std::nullopt : std::optional(reply.error());
            if (const auto* refusal = std::get_if<reply::Refused>(&(*reply)->body);
                refusal && (*reply)->id == 0)
                return *refusal;
            ever_accepted_ = true;
            events_.heard(std::move(**reply));
        }
    }

    const ClientOptions& options_;
    Strand strand_;
    HostLog& log_;
    LinkEvents& events_;
    std::optional<PrivateSupervisor> supervisor_;
    Descriptor scratch_journal_;
    std::chrono::steady_clock::time_point connected_at_;
    Duration pause_{};
    bool closed_ = false;

    bool ever_accepted_ = false;
    Inbox<Reply> inbox_ = new_inbox();
    std::array<char, 64 * kibibyte> chunk_;

    std::mutex mutex_; // Guards the rest. Only the strand changes the socket or its generation.
    Socket socket_;
    std::uint64_t generation_ = 0;
    Outbox outbox_;
};

} // namespace

std::unique_ptr<Link> make_link(const ClientOptions& options, Threads& threads, HostLog& log,
                                LinkEvents& events) {
    return std::make_unique<SocketLink>(options, threads, log, events);
}

} // namespace sluarun
