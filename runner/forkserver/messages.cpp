#include "runner/forkserver/messages.hpp"

#include "protocol/wire/codec.hpp"

namespace sluarun::forkserver {

std::string encode(const Order& order) {
    return wire::encode(order).erase(0, frame_header_bytes);
}

std::string encode(const News& news) {
    return wire::encode(news).erase(0, frame_header_bytes);
}

std::string encode(const CallTask& task) {
    return wire::encode(task);
}

std::string encode(const LeaseAnswer& answer) {
    return wire::encode(answer);
}

std::string encode(const Report& report) {
    return wire::encode(report);
}

template <typename Message>
Result<Message> decode(std::string_view payload) {
    return wire::decode<Message>(payload);
}

template Result<Order> decode(std::string_view);
template Result<News> decode(std::string_view);
template Result<CallTask> decode(std::string_view);
template Result<LeaseAnswer> decode(std::string_view);
template Result<Report> decode(std::string_view);

} // namespace sluarun::forkserver
