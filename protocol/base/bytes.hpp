// Big-endian numbers in byte strings: the ground floor of every binary format here.
#pragma once

#include "protocol/base/result.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sluarun {

inline void append_big_endian(std::string& out, std::uint64_t number, std::size_t width) {
    while (width-- > 0)
        out.push_back(static_cast<char>(number >> (8 * width)));
}

/// Reads from the front of a buffer. After the first failure every read gives zero or nothing, so
/// a caller checks once, at the end.
class ByteReader {
public:
    explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

    std::string_view take(std::size_t count) {
        if (count > rest_.size())
            fail("the data ends inside a value");
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::uint64_t big_endian(std::size_t width) {
        std::uint64_t number = 0;
        for (const char byte : take(width))
            number = number << 8 | static_cast<unsigned char>(byte);
        return number;
    }

    void fail(std::string_view reason) {
        if (!error_)
            error_ = Error{std::string(reason)};
        rest_ = {};
    }

    std::size_t remaining() const { return rest_.size(); }
    bool ok() const { return !error_; }

    /// `value`, unless a read has failed.
    template <typename T>
    Result<T> finish(T value) const {
        if (error_)
            return *error_;
        return Result<T>(std::move(value));
    }

private:
    std::string_view rest_;
    std::optional<Error> error_;
};

} // namespace sluarun
