#include "runner/cli/terminal/wording.hpp"

#include "protocol/text.hpp"
#include "protocol/utf8.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

namespace sluarun::cli {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    std::vector<std::size_t> above;
    for (std::size_t line = 1; line <= from.size(); ++line) {
        const std::vector<std::size_t> two_above = std::exchange(above, row);
        const int letter = std::tolower(static_cast<unsigned char>(from[line - 1]));
        row[0] = line;
        for (std::size_t column = 1; column <= to.size(); ++column) {
            row[column] = std::min({above[column] + 1, row[column - 1] + 1,
                                    above[column - 1] + (letter == to[column - 1] ? 0 : 1)});
            if (line > 1 && column > 1 && letter == to[column - 2] &&
                from[line - 2] == to[column - 1])
                row[column] = std::min(row[column], two_above[column - 2] + 1);
        }
    }
    return row.back();
}

} // namespace

std::string readable(Duration duration) {
    struct Unit {
        double seconds;
        std::string_view name;
    };
    constexpr std::array<Unit, 4> units{{{86400, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}}};
    const double seconds = to_seconds(duration);
    const auto* fitting = std::ranges::find_if(units, [&](Unit u) { return seconds >= u.seconds; });
    const Unit unit = fitting == units.end() ? Unit{0.001, "ms"} : *fitting;
    const double count = seconds / unit.seconds;
    return count < 10 ? formatted("{:.2g} {}", count, unit.name)
                      : formatted("{:.0f} {}", count, unit.name);
}

std::string_view take_line(std::string_view& text) {
    return take_until(text, '\n');
}

std::string counted(std::size_t count, std::string_view noun) {
    return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shortened(std::string_view text, std::size_t most) {
    constexpr std::string_view mark = "...";
    std::size_t end = 0;
    std::size_t cut = 0;
    for (std::size_t characters = 0; characters < most && end < text.size(); ++characters) {
        if (characters + mark.size() <= most)
            cut = end;
        end += first_character(text.substr(end)).length;
    }
    return end == text.size() ? std::string(text) : formatted("{}{}", text.substr(0, cut), mark);
}

std::string_view nearest(std::string_view name, std::span<const std::string_view> candidates,
                         std::size_t most) {
    std::string_view best;
    std::size_t to_beat = most + 1;
    for (const std::string_view candidate : candidates) {
        if (name.size() > candidate.size() + most || candidate.size() > name.size() + most)
            continue;
        if (const std::size_t distance = edit_distance(name, candidate); distance < to_beat) {
            best = candidate;
            to_beat = distance;
        }
    }
    return best;
}

} // namespace sluarun::cli
