#include "client/link.hpp"

#include "client/chance.hpp"
#include "client/files.hpp"
#include "protocol/frame.hpp"
#include "protocol/text.hpp"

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

std::variant<Descriptor, ConnectFailure> connect_to(const std::filesystem::path& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (path.native().copy(address.sun_path, sizeof address.sun_path) == sizeof address.sun_path)
        errno = ENAMETOOLONG;
    else if (socket &&
             ::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0)
        return socket;
    const int error = errno;
    return ConnectFailure{
        formatted("no supervisor at {}: {}", printable(path.native()), error_text(error)),
        error != EACCES && error != ENAMETOOLONG};
}

} // namespace

class Link::State {
public:
    State(const ClientOptions& given, Threads& threads, HostLog& log, Listener& listener)
        : options(given), io(threads), log_(log), listener_(listener), socket_(threads.context()) {}

    void after(Duration delay, Strand::Work work) {
        io.after(delay, [this, work = std::move(work)] { closed_ ? void() : work(); });
    }

    void connect() {
        connected_at_ = std::chrono::steady_clock::now();
        auto socket = reach_supervisor();
        if (const auto* failure = std::get_if<ConnectFailure>(&socket))
            return disconnect(*failure);
        {
            const std::lock_guard lock(mutex_);
            socket_.assign(std::get<Descriptor>(socket).release());
            socket_.non_blocking(true);
            outbox_.add(encode(Version{}));
            flush();
        }
        listener_.link_opened();
        read();
    }

    void disconnect(const ConnectFailure& cause) {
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
        frames_ = FrameReader(max_frame_bytes);
        greeted_ = false;
        if (const auto supervisor = std::exchange(supervisor_, std::nullopt))
            supervisor->await_end(options.settings.kill_wait);
        if (closed_)
            return;
        // Its host would kill a successor too, and may wait until none is left.
        if (options.detached)
            return listener_.link_closed({cause.message, false});
        listener_.link_closed(cause);
        const bool lasted = std::chrono::steady_clock::now() - connected_at_ > 2s;
        pause_ = lasted ? 0ms : std::clamp<Duration>(2 * pause_, 5ms, 1s);
        after(with_jitter(pause_), [this] { connect(); });
    }

    void give_up(const std::string& cause) {
        if (supervisor_)
            supervisor_->kill();
        if (socket_.is_open())
            disconnect({cause, true});
    }

    void close() {
        closed_ = true;
        send_the_rest();
        disconnect({});
    }

    void send(std::string_view frame) {
        const std::lock_guard lock(mutex_);
        if (!socket_.is_open())
            return;
        const bool was_idle = outbox_.unsent().empty();
        outbox_.add(frame);
        if (was_idle)
            flush();
    }

    const ClientOptions& options;
    Strand io;

private:
    std::variant<Descriptor, ConnectFailure> reach_supervisor() {
        const auto fillers = occupy_standard_descriptors();
        if (!options.settings.socket.empty())
            return connect_to(options.settings.socket);
        auto started = PrivateSupervisor::start(options, !ever_accepted_);
        if (const auto* failure = std::get_if<ConnectFailure>(&started))
            return *failure;
        supervisor_ = std::get<PrivateSupervisor>(std::move(started));
        log_.relay(std::move(supervisor_->log));
        return std::move(supervisor_->socket);
    }

    /// It may hold the withdrawal of a start that the supervisor has read.
    void send_the_rest() {
        const auto deadline = std::chrono::steady_clock::now() + 2s;
        const std::lock_guard lock(mutex_);
        while (!outbox_.unsent().empty() && std::chrono::steady_clock::now() < deadline) {
            pollfd room{socket_.native_handle(), POLLOUT};
            ::poll(&room, 1, 100);
            send_some();
        }
    }

    void send_some() {
        const std::string_view bytes = outbox_.unsent();
        const ssize_t sent =
            ::send(socket_.native_handle(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
        // A broken socket is left to the reader, which must first hear what was said last.
        outbox_.mark_sent(sent >= 0 ? sent : errno == EAGAIN ? 0 : bytes.size());
    }

    /// With the mutex held. The host's own thread writes if it can, which saves a wake-up.
    void flush() {
        send_some();
        if (!outbox_.unsent().empty())
            socket_.async_wait(Socket::wait_write, [this, generation = generation_](error_code) {
                const std::lock_guard lock(mutex_);
                if (generation == generation_)
                    flush();
            });
    }

    void read() {
        const std::uint64_t generation = generation_;
        if (!listener_.can_listen())
            return after(1ms, [=, this] { generation == generation_ ? read() : void(); });
        const std::lock_guard lock(mutex_);
        socket_.async_read_some(asio::buffer(chunk_), [=, this](error_code, std::size_t size) {
            io.dispatch([=, this] { generation == generation_ ? received(size) : void(); });
        });
    }

    void received(std::size_t size) {
        frames_.feed({chunk_.data(), size});
        const auto failure =
            size == 0 ? ConnectFailure{"the supervisor has gone", true} : deliver();
        failure ? disconnect(*failure) : read();
    }

    std::optional<ConnectFailure> deliver() {
        while (true) {
            const auto frame = frames_.next();
            if (!frame || !*frame)
                return frame ? std::nullopt : std::optional(ConnectFailure{frame.error().message});
            if (!std::exchange(greeted_, true)) {
                if (const auto agreed = check_version(**frame); !agreed)
                    return ConnectFailure{agreed.error().message};
                continue;
            }
            auto reply = decode_reply(**frame);
            if (!reply)
                return ConnectFailure{reply.error().message};
            if (const auto* refusal = std::get_if<reply::Refused>(&reply->body);
                refusal && reply->id == 0)
                return ConnectFailure{refusal->message, refusal->retryable};
            ever_accepted_ = true;
            listener_.heard(std::move(*reply));
        }
    }

    HostLog& log_;
    Listener& listener_;
    std::optional<PrivateSupervisor> supervisor_;
    std::chrono::steady_clock::time_point connected_at_;
    Duration pause_{};
    bool closed_ = false;
    bool greeted_ = false;
    bool ever_accepted_ = false;
    FrameReader frames_{max_frame_bytes};
    std::array<char, 64 * kibibyte> chunk_;

    std::mutex mutex_; // Guards the rest. Only the strand changes the socket or its generation.
    Socket socket_;
    std::uint64_t generation_ = 0;
    Outbox outbox_;
};

Link::Link(const ClientOptions& options, Threads& threads, HostLog& log, Listener& listener)
    : state_(std::make_unique<State>(options, threads, log, listener)) {}

Link::~Link() = default;

void Link::open() {
    state_->io.post([this] { state_->connect(); });
}

void Link::close() {
    state_->io.post([this] { state_->close(); });
    state_->io.catch_up();
}

void Link::send(std::string_view frame) {
    state_->send(frame);
}

void Link::give_up(std::string cause) {
    state_->io.post([this, cause = std::move(cause)] { state_->give_up(cause); });
}

void Link::after(Duration delay, std::function<void()> work) {
    state_->after(delay, std::move(work));
}

} // namespace sluarun
