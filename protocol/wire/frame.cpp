#include "protocol/wire/frame.hpp"

#include "protocol/base/bytes.hpp"
#include "protocol/base/text.hpp"

#include <sys/socket.h>

namespace sluarun {
namespace {

/// Drops the used front of a buffer once that costs no more than using it did.
void compact(std::string& buffer, std::size_t& used) {
    if (used < buffer.size() - used)
        return;
    buffer.erase(0, used);
    used = 0;
    if (buffer.empty() && buffer.capacity() > mebibyte)
        buffer.shrink_to_fit();
}

} // namespace

void FrameReader::feed(std::string_view bytes) {
    compact(buffer_, consumed_);
    buffer_ += bytes;
}

Result<std::optional<std::string_view>> FrameReader::next() {
    ByteReader reader(std::string_view(buffer_).substr(consumed_));
    if (reader.remaining() < frame_header_bytes)
        return std::nullopt;
    const std::size_t length = reader.big_endian(frame_header_bytes);
    if (length > limit_)
        return Error{formatted("a message of {} bytes is over the limit of {} MiB", length,
                               limit_ / mebibyte)};
    if (reader.remaining() < length)
        return std::nullopt;
    consumed_ += frame_header_bytes + length;
    return reader.take(length);
}

bool Outbox::send_to(int socket) {
    const ssize_t count =
        ::send(socket, buffer_.data() + sent_, unsent(), MSG_NOSIGNAL | MSG_DONTWAIT);
    const bool is_whole = count >= 0 || errno == EAGAIN;
    sent_ += is_whole ? std::max<ssize_t>(count, 0) : unsent();
    compact(buffer_, sent_);
    return is_whole;
}

} // namespace sluarun
