// Messages on a byte stream: each is a 32-bit length and then that many bytes.
#pragma once

#include "protocol/limits.hpp"
#include "protocol/result.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace sluarun {

inline constexpr std::size_t frame_header_bytes = 4;

/// Collects bytes as they arrive and hands out whole messages.
class FrameReader {
public:
    explicit FrameReader(std::size_t limit = max_message_bytes) : limit_(limit) {}

    void feed(std::string_view bytes);

    /// The next payload, valid until `feed`; nothing if more bytes are needed. A length over the
    /// limit fails as soon as it is seen.
    Result<std::optional<std::string_view>> next();

private:
    std::size_t limit_;
    std::string buffer_;
    std::size_t consumed_ = 0;
};

/// Bytes that wait for room in a socket.
class Outbox {
public:
    void add(std::string_view bytes) { buffer_ += bytes; }
    std::string_view unsent() const { return std::string_view(buffer_).substr(sent_); }
    void mark_sent(std::size_t count);

private:
    std::string buffer_;
    std::size_t sent_ = 0;
};

} // namespace sluarun
