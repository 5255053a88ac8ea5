// Encodes any message struct member by member, so that each message is declared once and nothing
// else. Unlike Slurm's pack format it loses nothing; it is for sockets only, never for storage.
#pragma once

#include "protocol/base/bytes.hpp"
#include "protocol/base/duration.hpp"
#include "protocol/slurm/job_record.hpp"
#include "protocol/wire/frame.hpp"

#include <boost/pfr/core.hpp>

#include <bit>

namespace sluarun::wire {

template <typename T, template <typename...> typename Template>
inline constexpr bool is_a = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

class Writer {
public:
    /// The framed message.
    std::string finish() &&;

    void write(const std::string& text);
    void write(const Value& value);
    void write(const JobRecord& job);
    void write(Duration duration) { write(duration.count()); }
    void write(double number) { write(std::bit_cast<std::uint64_t>(number)); }

    template <typename T>
    void write(const T& item) {
        if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            append_big_endian(out_, static_cast<std::uint64_t>(item), sizeof item);
        } else if constexpr (is_a<T, std::optional>) {
            write(item.has_value());
            if (item)
                write(*item);
        } else if constexpr (is_a<T, std::vector>) {
            write(static_cast<std::uint32_t>(item.size()));
            for (const auto& element : item)
                write(element);
        } else if constexpr (is_a<T, std::variant>) {
            write(static_cast<std::uint8_t>(item.index()));
            std::visit([this](const auto& alternative) { this->write(alternative); }, item);
        } else if constexpr (is_a<T, std::pair>) {
            write(item.first);
            write(item.second);
        } else if constexpr (!std::is_empty_v<T>) {
            boost::pfr::for_each_field(item, [this](const auto& member) { this->write(member); });
        }
    }

private:
    std::string out_ = std::string(frame_header_bytes, '\0');
};

class Reader {
public:
    explicit Reader(std::string_view payload) : bytes_(payload) {}

    template <typename T>
    Result<T> finish(T message) {
        if (bytes_.remaining() > 0)
            bytes_.fail("a message has bytes after its end");
        return bytes_.finish(std::move(message));
    }

    void read(std::string& text) { text = bytes_.take(bytes_.big_endian(4)); }
    void read(Value& value);
    void read(JobRecord& job);
    void read(Duration& duration) { duration = Duration(bytes_.big_endian(8)); }
    void read(double& number) { number = std::bit_cast<double>(bytes_.big_endian(8)); }

    template <typename T>
    void read(T& item) {
        if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            item = static_cast<T>(bytes_.big_endian(sizeof item));
            if constexpr (requires { T::last; })
                if (item > T::last)
                    bytes_.fail("a message holds an unknown constant");
        } else if constexpr (is_a<T, std::optional>) {
            if (bytes_.big_endian(1) != 0)
                read(item.emplace());
        } else if constexpr (is_a<T, std::vector>) {
            // Grows with the bytes really present, whatever count is claimed.
            for (auto count = bytes_.big_endian(4); count > 0 && bytes_.ok(); --count)
                read(item.emplace_back());
        } else if constexpr (is_a<T, std::variant>) {
            read_alternative(item, bytes_.big_endian(1));
        } else if constexpr (is_a<T, std::pair>) {
            read(item.first);
            read(item.second);
        } else if constexpr (!std::is_empty_v<T>) {
            boost::pfr::for_each_field(item, [this](auto& member) { this->read(member); });
        }
    }

private:
    template <std::size_t Index = 0, typename Variant>
    void read_alternative(Variant& item, std::size_t index) {
        if constexpr (Index == std::variant_size_v<Variant>)
            bytes_.fail("a message is of an unknown type");
        else if (index == Index)
            read(item.template emplace<Index>());
        else
            read_alternative<Index + 1>(item, index);
    }

    ByteReader bytes_;
    int depth_ = 0;
};

template <typename Message>
std::string encode(const Message& message) {
    Writer writer;
    writer.write(message);
    return std::move(writer).finish();
}

template <typename Message>
Result<Message> decode(std::string_view payload) {
    Reader reader(payload);
    Message message{};
    reader.read(message);
    return reader.finish(std::move(message));
}

} // namespace sluarun::wire
