// Finding lines and pieces in text, without copying it.
#pragma once

#include "protocol/base/text.hpp"

#include <algorithm>

namespace sluarun::jobfile {

inline constexpr std::string_view blanks = " \t\r\n";
inline constexpr std::size_t nowhere = std::string_view::npos;

inline std::string_view first_word(std::string_view text) {
    return text.substr(0, text.find_first_of(blanks));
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
