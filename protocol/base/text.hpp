// Building text, reading numbers from it, and making foreign text safe to show.
#pragma once

#include <algorithm>
#include <charconv>
#include <format>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluarun {

std::string format_arguments(std::string_view pattern, std::format_args arguments);

/// std::format, compiled once instead of in every file that calls it.
template <typename... Arguments>
std::string formatted(std::format_string<const Arguments&...> pattern,
                      const Arguments&... arguments) {
    return format_arguments(pattern.get(), std::make_format_args(arguments...));
}

/// The fewest digits that read back as `number`. Unlike "{}", which makes 1e+05 of 100000, it has
/// an exponent only below 0.0001 and from 1e16.
std::string decimal(double number);

/// One line that cannot move a cursor or pass for a second log line: control characters other
/// than tab, and bytes that are not UTF-8, become backslash escapes.
std::string printable(std::string_view text);

/// `printable`, cut to a length that suits an error message, in quotes.
std::string in_quotes(std::string_view text);

/// At most `bytes` from the start of `text`, not ending inside a character.
std::string_view cut_to(std::string_view text, std::size_t bytes);

std::string_view trimmed(std::string_view text);
std::string lowered(std::string_view text);
std::string_view first_line(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);

/// Removes what comes before the first `separator` from `text`, and the separator too.
std::string_view take_until(std::string_view& text, char separator);

/// The same for a line of a file, which ends with LF, CRLF or a lone CR.
std::string_view take_file_line(std::string_view& text);

/// Also the empty pieces, so there is at least one.
std::vector<std::string_view> split(std::string_view text, char separator);

/// How many letters must be added, dropped, replaced or swapped, whatever their case.
std::size_t edit_distance(std::string_view from, std::string_view to);

template <typename Texts>
std::string joined(const Texts& texts, std::string_view separator = ", ") {
    std::string whole;
    for (const auto& text : texts)
        whole.append(whole.empty() ? "" : separator).append(text);
    return whole;
}

/// The enumerator whose place in `names` the word has.
template <typename Enum>
std::optional<Enum> parse_word(const auto& names, std::string_view word) {
    const auto place = std::find(names.begin(), names.end(), word) - names.begin();
    return place < std::ssize(names) ? std::optional(static_cast<Enum>(place)) : std::nullopt;
}

/// Such as 2026-01-31T23:59:59, as Slurm writes times.
std::string local_time(std::int64_t unix_seconds);

/// The text of an errno value.
std::string error_text(int number);

/// The number that is the whole of `text`.
template <typename Number>
std::optional<Number> parse_number(std::string_view text, auto... radix) {
    Number number{};
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, number, radix...);
    if (error != std::errc{} || end != last)
        return std::nullopt;
    return number;
}

} // namespace sluarun
