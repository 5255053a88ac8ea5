#include "tests/support/http_server.hpp"

#include "protocol/base/text.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <stdexcept>

namespace sluarun::test {
namespace {

bool is_whole_request(std::string_view request) {
    constexpr std::string_view key = "Content-Length: ";
    const std::size_t end = request.find("\r\n\r\n");
    const std::size_t field = request.substr(0, end).find(key);
    const std::size_t length =
        field == request.npos
            ? 0
            : parse_number<std::size_t>(trimmed(first_line(request.substr(field + key.size()))))
                  .value_or(0);
    return end != request.npos && request.size() >= end + 4 + length;
}

std::string read_request(int connection) {
    std::string request;
    std::array<char, 65536> chunk{};
    for (ssize_t count = 0; !is_whole_request(request) &&
                            (count = ::recv(connection, chunk.data(), chunk.size(), 0)) > 0;)
        request.append(chunk.data(), count);
    return request;
}

} // namespace

HttpServer::HttpServer(Handler handler)
    : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (::bind(listener_.get(), generic, size) != 0 || ::listen(listener_.get(), 64) != 0 ||
        ::getsockname(listener_.get(), generic, &size) != 0)
        throw std::runtime_error("cannot listen on loopback");
    url_ = formatted("http://127.0.0.1:{}", ntohs(address.sin_port));
    thread_ = std::jthread([this, handler = std::move(handler)] {
        while (
            const Descriptor connection{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)})
            handler(connection.get(), read_request(connection.get()));
    });
}

HttpServer::~HttpServer() {
    ::shutdown(listener_.get(), SHUT_RDWR);
}

bool HttpServer::send(int connection, std::string_view bytes) {
    return ::send(connection, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

void HttpServer::answer(int connection, std::string_view body, std::string_view headers) {
    send(connection,
         formatted("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}",
                   body.size(), headers, body));
}

} // namespace sluarun::test
