#include "runner/system/packet.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace sluarun {
namespace {

constexpr std::size_t max_descriptors = 3;
constexpr std::size_t max_packet_bytes = 1024;

struct alignas(cmsghdr) ControlBuffer {
    std::array<char, CMSG_SPACE(max_descriptors * sizeof(int))> bytes{};
};

} // namespace

bool send_packet(int socket, std::string_view bytes, std::span<const Descriptor> descriptors) {
    iovec data{const_cast<char*>(bytes.data()), bytes.size()};
    msghdr message{.msg_iov = &data, .msg_iovlen = 1};
    ControlBuffer control;
    if (!descriptors.empty()) {
        std::array<int, max_descriptors> numbers{};
        for (std::size_t index = 0; index < descriptors.size(); ++index)
            numbers.at(index) = descriptors[index].get();
        const std::size_t size = descriptors.size() * sizeof(int);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(size);
        cmsghdr* header = CMSG_FIRSTHDR(&message);
        *header = {.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        std::memcpy(CMSG_DATA(header), numbers.data(), size);
    }
    return TEMP_FAILURE_RETRY(::sendmsg(socket, &message, MSG_NOSIGNAL)) >= 0;
}

std::optional<Packet> receive_packet(int socket) {
    std::array<char, max_packet_bytes> bytes;
    iovec data{bytes.data(), bytes.size()};
    ControlBuffer control;
    msghdr message{.msg_iov = &data,
                   .msg_iovlen = 1,
                   .msg_control = &control,
                   .msg_controllen = sizeof control};
    const ssize_t count = ::recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (count < 0)
        return errno == EAGAIN ? std::nullopt : std::optional(Packet{});

    Packet packet{.bytes = {bytes.data(), static_cast<std::size_t>(count)}};
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message))
        for (std::size_t offset = 0; CMSG_LEN(offset) < header->cmsg_len; offset += sizeof(int)) {
            int number = -1;
            std::memcpy(&number, CMSG_DATA(header) + offset, sizeof number);
            packet.descriptors.emplace_back(number);
        }
    return packet;
}

} // namespace sluarun
