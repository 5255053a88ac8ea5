#include "runner/supervisor/hosts/listening_socket.hpp"

#include "protocol/base/text.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace sluarun {

namespace fs = std::filesystem;

Result<Descriptor> ListeningSocket::bind(const fs::path& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    if (path.native().size() >= sizeof address.sun_path)
        return Error{formatted("the socket's path is longer than {} bytes: {}",
                               sizeof address.sun_path - 1, printable(path.native()))};
    path.native().copy(address.sun_path, sizeof address.sun_path);
    const auto* generic = reinterpret_cast<const sockaddr*>(&address);
    const auto new_socket = [] {
        return Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    };

    if (std::error_code ignored; fs::is_socket(fs::symlink_status(path, ignored))) {
        if (::connect(new_socket().get(), generic, sizeof address) == 0 || errno == EAGAIN)
            return Error{"another supervisor is listening on " + printable(path.native())};
        if (errno == ECONNREFUSED)
            ::unlink(path.c_str());
    }
    // On Linux the file takes the mode that the socket has when it is bound.
    Descriptor socket = new_socket();
    if (!socket || ::fchmod(socket.get(), 0600) != 0 ||
        ::bind(socket.get(), generic, sizeof address) != 0 ||
        ::listen(socket.get(), SOMAXCONN) != 0)
        return system_error("listen on " + path.string());
    return socket;
}

ListeningSocket::ListeningSocket(Loop& loop, Log& log, fs::path path, Descriptor socket,
                                 std::function<void(Descriptor)> admit)
    : log_(log), path_(std::move(path)), socket_(loop, std::move(socket)), admit_(std::move(admit)),
      back_off_(loop), remover_(loop) {
    socket_.when_readable([this] { accept(); });
}

// NOLINTNEXTLINE(bugprone-exception-escape): an abort here is a crash, which the journal survives.
ListeningSocket::~ListeningSocket() {
    remover_.run([path = path_] {
        ::unlink(path.c_str());
        return Callback();
    });
}

void ListeningSocket::accept() {
    Descriptor client(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!client && errno != EAGAIN && errno != ECONNABORTED) {
        log_.note(LogLevel::error, system_error("accept a client").message);
        return back_off_.start(std::chrono::milliseconds(500), [this] { accept(); });
    }
    socket_.when_readable([this] { accept(); });

    ucred peer{};
    socklen_t size = sizeof peer;
    if (!client || ::getsockopt(client.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return;
    if (peer.uid == 0 || peer.uid == ::geteuid())
        admit_(std::move(client));
    else
        log_.note(LogLevel::error, formatted("turned away a client with uid {}", peer.uid));
}

} // namespace sluarun
