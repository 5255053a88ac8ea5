// What the supervisor keeps for one connected client.
#pragma once

#include "runner/supervisor/hosts/connection.hpp"
#include "runner/supervisor/hosts/requester.hpp"

#include <map>
#include <unordered_map>

namespace sluarun {

class Session : public std::enable_shared_from_this<Session> {
public:
    Session(Loop& loop, std::uint64_t number, Descriptor socket, ConnectionHandlers handlers)
        : id(number), connection_(loop, std::move(socket), std::move(handlers)) {}

    /// The requester may outlive the session, and then speaks to nobody.
    RequesterPointer open_request(const Request& request);
    void cancel(RequestId request);

    void send(Reply::Body news, RequestId about = 0) { connection_.send({about, std::move(news)}); }

    bool has_hung_up() const { return connection_.has_hung_up(); }

    const std::uint64_t id;
    request::Hello hello;
    std::vector<std::string> faults;
    std::weak_ptr<Timer> status_wait;
    std::map<ResidentId, ResidentId> residents; // From the client's name to the dispatcher's.

private:
    class OpenRequest;

    Connection connection_;
    std::unordered_map<RequestId, RequesterPointer> open_;
};

} // namespace sluarun
