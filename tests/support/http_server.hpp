// A loopback server whose answers, good or bad, a test writes by hand.
#pragma once

#include "protocol/posix/descriptor.hpp"

#include <functional>
#include <string>
#include <thread>

namespace sluarun::test {

class HttpServer {
public:
    /// Gets the connection, which is closed afterwards, and the whole request.
    using Handler = std::function<void(int connection, const std::string& request)>;

    explicit HttpServer(Handler handler);
    ~HttpServer();

    const std::string& url() const { return url_; }

    /// False once the client has gone.
    static bool send(int connection, std::string_view bytes);
    static void answer(int connection, std::string_view body, std::string_view headers = "");

private:
    Descriptor listener_;
    std::string url_;
    std::jthread thread_;
};

} // namespace sluarun::test
