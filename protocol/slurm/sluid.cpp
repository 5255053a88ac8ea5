#include "protocol/slurm/sluid.hpp"

#include <algorithm>

namespace sluarun {
namespace {

constexpr std::string_view digits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
constexpr std::size_t text_length = 14;
constexpr int sequence_bits = 10;
constexpr int cluster_shift = 52;
constexpr std::uint64_t below_cluster = (std::uint64_t{1} << cluster_shift) - 1;

char canonical(char letter) {
    if (letter >= 'a' && letter <= 'z')
        letter = static_cast<char>(letter - 'a' + 'A');
    if (letter == 'O')
        return '0';
    return letter == 'I' || letter == 'L' ? '1' : letter;
}

} // namespace

std::string to_string(Sluid sluid) {
    std::string text(text_length, 's');
    auto bits = static_cast<std::uint64_t>(sluid);
    for (std::size_t index = text_length - 1; index > 0; --index, bits >>= 5)
        text[index] = digits[bits & 31];
    return text;
}

std::optional<Sluid> parse_sluid(std::string_view text) {
    if (text.size() != text_length || canonical(text.front()) != 'S')
        return std::nullopt;
    std::uint64_t bits = 0;
    for (const char letter : text.substr(1)) {
        const std::size_t digit = digits.find(canonical(letter));
        if (digit == std::string_view::npos)
            return std::nullopt;
        bits = bits << 5 | digit;
    }
    return Sluid{bits};
}

std::chrono::system_clock::time_point creation_time(Sluid sluid) {
    const auto stamp = (static_cast<std::uint64_t>(sluid) & below_cluster) >> sequence_bits;
    return std::chrono::system_clock::time_point(std::chrono::milliseconds(stamp));
}

Sluid SluidSeries::next(std::chrono::system_clock::time_point now) {
    const auto stamp = std::chrono::floor<std::chrono::milliseconds>(now.time_since_epoch());
    const std::uint64_t sequence = seed_ % (1U << sequence_bits);
    const std::uint64_t cluster = 2 + (seed_ >> sequence_bits) % 4094;
    last_ =
        std::max(last_ + 1, static_cast<std::uint64_t>(stamp.count()) << sequence_bits | sequence);
    return Sluid{cluster << cluster_shift | (last_ & below_cluster)};
}

} // namespace sluarun
