// Building text, reading numbers from it, and making foreign text safe to show.
#pragma once

#include <fmt/core.h>

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace sluarun {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, compiled once instead of in every file that calls it.
template <typename... Arguments>
std::string formatted(fmt::format_string<const Arguments&...> pattern,
                      const Arguments&... arguments) {
    return format_arguments(pattern, fmt::make_format_args(arguments...));
}

/// One line that cannot move a cursor or pass for a second log line: control characters other
/// than tab, and bytes that are not UTF-8, become backslash escapes.
std::string printable(std::string_view text);

/// `printable`, cut to a length that suits an error message, in quotes.
std::string in_quotes(std::string_view text);

/// At most `bytes` from the start of `text`, not ending inside a character.
std::string_view cut_to(std::string_view text, std::size_t bytes);

std::string_view trimmed(std::string_view text);
std::string_view first_line(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);

/// Removes what comes before the first `separator` from `text`, and the separator too.
std::string_view take_until(std::string_view& text, char separator);

template <typename Texts>
std::string joined(const Texts& texts, std::string_view separator = ", ") {
    std::string whole;
    for (const auto& text : texts)
        whole.append(whole.empty() ? "" : separator).append(text);
    return whole;
}

/// The text of an errno value.
std::string error_text(int number);

/// The number that is the whole of `text`.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, number);
    if (error != std::errc{} || end != last)
        return std::nullopt;
    return number;
}

} // namespace sluarun
