#include "protocol/base/text.hpp"

#include "protocol/base/utf8.hpp"

#include <array>
#include <cmath>
#include <ctime>
#include <numeric>
#include <system_error>
#include <utility>

namespace sluarun {
namespace {

bool moves_cursor_or_reorders(char32_t code) {
    return (code < 0x20 && code != '\t') || (code >= 0x7f && code <= 0x9f) ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

} // namespace

std::string format_arguments(std::string_view pattern, std::format_args arguments) {
    return std::vformat(pattern, arguments);
}

std::string decimal(double number) {
    const double size = std::abs(number);
    const bool is_plain = size == 0 || (size >= 1e-4 && size < 1e16);
    std::array<char, 32> text{};
    const auto form = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number, form).ptr};
}

std::string printable(std::string_view text) {
    std::string shown;
    shown.reserve(text.size());
    while (true) {
        const auto plain = std::ranges::find_if(text, [](char c) { return c < ' ' || c > '~'; });
        shown.append(text.begin(), plain);
        text = {plain, text.end()};
        if (text.empty())
            return shown;
        const Character next = first_character(text);
        const std::string_view bytes = text.substr(0, next.length);
        text.remove_prefix(next.length);
        if (next.form == Character::Form::valid && !moves_cursor_or_reorders(next.code))
            shown += bytes;
        else if (bytes == "\n")
            shown += "\\n";
        else if (bytes == "\r")
            shown += "\\r";
        else
            for (const char byte : bytes)
                shown += formatted("\\x{:02x}", static_cast<unsigned char>(byte));
    }
}

std::string in_quotes(std::string_view text) {
    constexpr std::size_t longest = 80;
    return formatted("'{}{}'", printable(cut_to(text, longest)),
                     text.size() > longest ? "..." : "");
}

std::string_view cut_to(std::string_view text, std::size_t bytes) {
    constexpr std::size_t longest_character = 4;
    for (std::size_t back = 1; bytes < text.size() && back < longest_character && back <= bytes;
         ++back)
        if (first_character(text.substr(bytes - back)).length > back)
            return text.substr(0, bytes - back);
    return text.substr(0, bytes);
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos)
        return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowered(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return lower;
}

std::string_view first_line(std::string_view text) {
    return text.substr(0, text.find('\n'));
}

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view taken = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return taken;
}

std::string_view take_file_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    return line;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces(std::ranges::count(text, separator) + 1);
    std::ranges::generate(pieces, [&] { return take_until(text, separator); });
    return pieces;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
    const std::string one = lowered(from);
    const std::string other = lowered(to);
    std::vector<std::size_t> row(other.size() + 1);
    std::ranges::iota(row, 0U);
    std::vector<std::size_t> above;
    for (std::size_t line = 1; line <= one.size(); ++line) {
        const std::vector<std::size_t> two_above = std::exchange(above, row);
        row[0] = line;
        for (std::size_t at = 1; at <= other.size(); ++at) {
            row[at] = std::min({above[at] + 1, row[at - 1] + 1,
                                above[at - 1] + (one[line - 1] == other[at - 1] ? 0 : 1)});
            if (line > 1 && at > 1 && one[line - 1] == other[at - 2] &&
                one[line - 2] == other[at - 1])
                row[at] = std::min(row[at], two_above[at - 2] + 1);
        }
    }
    return row.back();
}

std::string error_text(int number) {
    return std::generic_category().message(number);
}

std::string local_time(std::int64_t unix_seconds) {
    const std::time_t seconds = unix_seconds;
    std::tm local{};
    ::localtime_r(&seconds, &local);
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", &local)};
}

} // namespace sluarun
