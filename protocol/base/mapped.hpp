// A vector of what a function or a member gives for each element.
#pragma once

#include <ranges>
#include <vector>

namespace sluarun {

template <typename Range, typename Function>
auto mapped(const Range& range, Function function) {
    return range | std::views::transform(function) | std::ranges::to<std::vector>();
}

} // namespace sluarun
