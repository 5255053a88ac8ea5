// Finding lines and pieces in text, without copying it.
#pragma once

#include "protocol/text.hpp"

#include <algorithm>
#include <vector>

namespace sluarun::jobfile {

inline constexpr std::string_view blanks = " \t\r\n";
inline constexpr std::size_t nowhere = std::string_view::npos;

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != nowhere;
}

inline std::string_view first_word(std::string_view text) {
    return text.substr(0, text.find_first_of(blanks));
}

inline std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (std::size_t end = 0; (end = text.find(separator)) != nowhere; text.remove_prefix(end + 1))
        pieces.push_back(text.substr(0, end));
    pieces.push_back(text);
    return pieces;
}

/// The offset of the first line, from the one at `from` on, whose text after the indentation
/// passes the test. The test sees all the rest of `text`.
template <typename Test>
std::size_t find_line(std::string_view text, std::size_t from, Test passes) {
    while ((from = text.find_first_not_of(blanks, from)) != nowhere && !passes(text.substr(from)))
        from = text.find('\n', from);
    return from;
}

/// The number of the line on which `part`, a view into `content`, begins.
inline std::ptrdiff_t line_number(std::string_view content, std::string_view part) {
    return 1 + std::count(content.begin(), content.begin() + (part.data() - content.data()), '\n');
}

} // namespace sluarun::jobfile
