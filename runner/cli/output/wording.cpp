#include "runner/cli/output/wording.hpp"

#include "protocol/base/utf8.hpp"

#include <algorithm>
#include <array>

namespace sluarun::cli {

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
