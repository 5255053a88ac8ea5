#include "protocol/messages/messages.hpp"

#include "protocol/base/text.hpp"
#include "protocol/wire/codec.hpp"

namespace sluarun {
namespace {

using Greeting = std::pair<std::string, Version>;
constexpr const char* product = "sluarun";

} // namespace

std::string encode(const Version& version) {
    return wire::encode(Greeting{product, version});
}

std::string encode(const Request& request) {
    return wire::encode(request);
}

std::string encode(const Reply& reply) {
    return wire::encode(reply);
}

Result<> check_version(std::string_view payload) {
    const auto greeting = wire::decode<Greeting>(payload);
    if (!greeting || greeting->first != product)
        return Error{"the other side does not speak sluarun's protocol"};
    if (greeting->second.number != protocol_version)
        return Error{formatted("the other side speaks protocol version {} and this one {}: "
                               "restart whichever is older than the installed package",
                               greeting->second.number, protocol_version)};
    return {};
}

Result<Request> decode_request(std::string_view payload) {
    return wire::decode<Request>(payload);
}

Result<Reply> decode_reply(std::string_view payload) {
    return wire::decode<Reply>(payload);
}

} // namespace sluarun
