#include "protocol/frame.hpp"

#include "protocol/bytes.hpp"
#include "protocol/text.hpp"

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

void Outbox::mark_sent(std::size_t count) {
    sent_ += count;
    compact(buffer_, sent_);
}

} // namespace sluarun
