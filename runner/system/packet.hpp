// Short messages that carry descriptors, over a SOCK_SEQPACKET socket.
#pragma once

#include "protocol/posix/io.hpp"

#include <span>
#include <vector>

namespace sluarun {

struct Packet {
    std::string bytes;                   // Empty once the other end has closed.
    std::vector<Descriptor> descriptors; // Fewer than were sent if the receiver has no room.
};

/// False, with errno set, on error.
bool send_packet(int socket, std::string_view bytes, std::span<const Descriptor> descriptors = {});

/// Never blocks: nothing if no packet is waiting.
std::optional<Packet> receive_packet(int socket);

} // namespace sluarun
