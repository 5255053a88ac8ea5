// Times, counts, lists and names, as a message puts them.
#pragma once

#include "protocol/base/duration.hpp"
#include "protocol/base/text.hpp"

#include <span>
#include <string>

namespace sluarun::cli {

/// Such as "0.4 ms", "12 s" or "3 h".
std::string readable(Duration duration);

/// Such as "1 run" or "2 runs".
std::string counted(std::size_t count, std::string_view noun);

/// Cut between characters to at most `most` of them, the closing "..." included.
std::string shortened(std::string_view text, std::size_t most);

/// The candidate that `name` is likeliest to be a misspelling of, with at most `most` letters
/// changed. Empty if there is none.
std::string_view nearest(std::string_view name, std::span<const std::string_view> candidates,
                         std::size_t most = 2);

} // namespace sluarun::cli
