// Messages on a byte stream: each is a 32-bit length and then that many bytes.
#pragma once

#include "protocol/base/limits.hpp"
#include "protocol/base/result.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <utility>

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

/// The messages of one type that arrive on a socket.
template <typename Message>
class Inbox {
public:
    using Decode = Result<Message> (*)(std::string_view payload);
    using CheckGreeting = Result<> (*)(std::string_view payload);

    /// With `check_greeting`, the first frame is for that.
    Inbox(Decode decode, std::size_t limit, CheckGreeting check_greeting = nullptr)
        : frames_(limit), decode_(decode), check_greeting_(check_greeting) {}

    void feed(std::string_view bytes) { frames_.feed(bytes); }

    /// Nothing if more bytes are needed.
    Result<std::optional<Message>> next() {
        const auto frame = frames_.next();
        if (!frame)
            return frame.error();
        if (!*frame)
            return std::nullopt;
        if (const CheckGreeting check = std::exchange(check_greeting_, nullptr)) {
            const Result<> agreed = check(**frame);
            return agreed ? next() : agreed.error();
        }
        auto message = decode_(**frame);
        if (!message)
            return message.error();
        return std::move(*message);
    }

private:
    FrameReader frames_;
    Decode decode_;
    CheckGreeting check_greeting_;
};

/// Bytes that wait for room in a socket.
class Outbox {
public:
    void add(std::string_view bytes) { buffer_ += bytes; }
    std::size_t unsent() const { return buffer_.size() - sent_; }

    /// Sends what the socket takes at once. If it is broken, the bytes are dropped and the result
    /// is false. Closing is left to its reader, which must first hear what was said last.
    bool send_to(int socket);

private:
    std::string buffer_;
    std::size_t sent_ = 0;
};

} // namespace sluarun
