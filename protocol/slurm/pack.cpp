#include "protocol/slurm/pack.hpp"

#include "protocol/base/limits.hpp"
#include "protocol/base/text.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace sluarun {
namespace {

// Lists, dictionaries and integers have a run of tags, one per width: 1, 2, 4 (and 8) bytes.
enum Tag : std::uint8_t {
    null_tag = 0x01,
    list_tag = 0x02,
    dictionary_tag = 0x05,
    integer_tag = 0x08,
    string_tag = 0x0c,
    float_tag = 0x0d,
    bool_tag = 0x0e,
};

constexpr double float_scale = 1'000'000;
constexpr std::uint8_t long_length = 0x80;
constexpr std::size_t max_string_bytes = std::size_t{1} << 30;

std::size_t bytes_needed(std::uint64_t number) {
    return (static_cast<std::size_t>(std::bit_width(number)) + 7) / 8;
}

std::int64_t sign_extended(std::uint64_t bits, std::size_t width) {
    const std::size_t unused = 64 - 8 * width;
    return static_cast<std::int64_t>(bits << unused) >> unused;
}

bool overflows_when_scaled(double number) {
    return std::isfinite(number) && !std::isfinite(number * float_scale);
}

class Packer {
public:
    Result<std::string> run(const Value& value, std::string_view name) {
        if (write(value))
            return std::move(out_);
        return Error{formatted("{}{} {}", name, path_, problem_)};
    }

private:
    bool write(const Value& value) {
        return std::visit([this](const auto& content) { return write_content(content); },
                          value.data());
    }

    bool write_content(std::monostate) { return write_tagged(null_tag, 0, 0); }
    bool write_content(bool flag) { return write_tagged(bool_tag, flag ? 1 : 0, 1); }

    bool write_content(std::int64_t integer) {
        const auto bits = static_cast<std::uint64_t>(integer);
        unsigned step = 0;
        while (sign_extended(bits, 1U << step) != integer)
            ++step;
        return write_tagged(integer_tag + step, bits, 1U << step);
    }

    bool write_content(double number) {
        if (overflows_when_scaled(number))
            return refuse("is a float too large to be saved");
        return write_tagged(float_tag, std::bit_cast<std::uint64_t>(number * float_scale), 8);
    }

    bool write_content(const std::string& text) {
        out_.push_back(string_tag);
        return write_run(text);
    }

    bool write_content(const List& list) {
        if (!open(list_tag, list.size()))
            return false;
        for (std::size_t index = 0; index < list.size(); ++index)
            if (!write(list[index]))
                return failed_at(formatted("[{}]", index + 1));
        --depth_;
        return true;
    }

    bool write_content(const Dictionary& dictionary) {
        if (!open(dictionary_tag, dictionary.size()))
            return false;
        for (const auto& [key, value] : dictionary)
            if (!write_run(key) || !write(value))
                return failed_at("." + printable(key));
        --depth_;
        return true;
    }

    bool open(Tag tag, std::size_t count) {
        if (++depth_ > max_pack_depth)
            return refuse(formatted("is nested deeper than {} tables", max_pack_depth));
        entries_ += count;
        if (entries_ > max_pack_entries)
            return refuse(formatted("brings it to more than {} entries", max_pack_entries));
        const unsigned step = count > 0xff ? 1 : 0;
        return write_tagged(tag + step, count, 1U << step);
    }

    bool write_run(const std::string& text) {
        if (text.contains('\0'))
            return refuse("holds a NUL byte");
        if (text.size() > max_string_bytes)
            return refuse("is longer than 1 GiB");
        const std::size_t width = text.size() < long_length ? 0 : bytes_needed(text.size());
        write_tagged(width == 0 ? text.size() : long_length + width, text.size(), width);
        out_ += text;
        return true;
    }

    bool write_tagged(std::size_t tag, std::uint64_t payload, std::size_t width) {
        out_.push_back(static_cast<char>(tag));
        append_big_endian(out_, payload, width);
        return true;
    }

    bool refuse(std::string problem) {
        problem_ = std::move(problem);
        return false;
    }

    bool failed_at(const std::string& step) {
        path_.insert(0, step);
        return false;
    }

    std::string out_;
    std::string path_;
    std::string problem_;
    int depth_ = 0;
    std::size_t entries_ = 0;
};

class Unpacker {
public:
    explicit Unpacker(ByteReader& reader) : reader_(reader) {}

    Value read(int depth) {
        const std::uint64_t tag = reader_.big_endian(1);
        if (tag == null_tag)
            return {};
        if (tag == bool_tag)
            return reader_.big_endian(1) != 0;
        if (tag == float_tag)
            return read_float();
        if (tag == string_tag)
            return read_run();
        if (tag >= integer_tag && tag < string_tag) {
            const std::size_t width = 1U << (tag - integer_tag);
            return sign_extended(reader_.big_endian(width), width);
        }
        if (tag < list_tag || tag > bool_tag)
            reader_.fail(formatted("invalid data tag {:#04x}", tag));
        else if (depth == max_pack_depth)
            reader_.fail(formatted("nested deeper than {}", max_pack_depth));
        else if (tag < dictionary_tag)
            return read_list(reader_.big_endian(1U << (tag - list_tag)), depth + 1);
        else
            return read_dictionary(reader_.big_endian(1U << (tag - dictionary_tag)), depth + 1);
        return {};
    }

private:
    double read_float() {
        const double number = std::bit_cast<double>(reader_.big_endian(8)) / float_scale;
        if (overflows_when_scaled(number))
            reader_.fail("a float is too large to be saved again");
        return number;
    }

    List read_list(std::uint64_t count, int depth) {
        List list;
        list.reserve(believable(count));
        while (list.size() < count && admit_entry())
            list.push_back(read(depth));
        return list;
    }

    Dictionary read_dictionary(std::uint64_t count, int depth) {
        Dictionary dictionary;
        std::vector<std::string_view> keys;
        dictionary.reserve(believable(count));
        while (dictionary.size() < count && admit_entry()) {
            keys.push_back(read_run());
            dictionary.emplace_back(keys.back(), read(depth));
        }
        if (!std::ranges::is_sorted(keys)) // A script's are.
            std::ranges::sort(keys);
        if (const auto twin = std::ranges::adjacent_find(keys); twin != keys.end())
            reader_.fail(formatted("the key {} is repeated", in_quotes(*twin)));
        return dictionary;
    }

    std::size_t believable(std::size_t count) const {
        return std::min({count, reader_.remaining(), max_pack_entries});
    }

    bool admit_entry() {
        if (++entries_ > max_pack_entries)
            reader_.fail(formatted("more than {} entries", max_pack_entries));
        return reader_.ok();
    }

    std::string_view read_run() {
        std::uint64_t length = reader_.big_endian(1);
        if (length >= long_length) {
            const std::size_t width = length - long_length;
            if (width < 1 || width > 4) {
                reader_.fail(formatted("invalid length form {:#04x}", length));
                return {};
            }
            length = reader_.big_endian(width);
            if (length < long_length || bytes_needed(length) != width)
                reader_.fail(formatted("length {} is not in its shortest form", length));
        }
        if (length > max_string_bytes)
            reader_.fail(formatted("length {} is over 1 GiB", length));
        const std::string_view run = reader_.take(length);
        if (run.contains('\0'))
            reader_.fail("a string holds a NUL byte");
        return run;
    }

    ByteReader& reader_;
    std::size_t entries_ = 0;
};

} // namespace

Result<std::string> pack(const Value& value, std::string_view name) {
    return Packer().run(value, name);
}

Value unpack(ByteReader& reader) {
    return Unpacker(reader).read(0);
}

Result<Value> unpack(std::string_view bytes) {
    ByteReader reader(bytes);
    return reader.finish(unpack(reader));
}

void pack_string(std::string& out, std::optional<std::string_view> text) {
    append_big_endian(out, text ? text->size() + 1 : 0, 4);
    if (text)
        out.append(*text).push_back('\0');
}

std::optional<std::string> unpack_string(ByteReader& reader) {
    const std::string_view bytes = reader.take(reader.big_endian(4));
    if (bytes.empty())
        return std::nullopt;
    if (bytes.back() != '\0')
        reader.fail("a string does not end in a NUL byte");
    return std::string(bytes.substr(0, bytes.size() - 1));
}

} // namespace sluarun
