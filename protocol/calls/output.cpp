#include "protocol/calls/output.hpp"

#include <algorithm>
#include <array>

namespace sluarun {
namespace {

constexpr std::array<std::string_view, 7> level_names{"error",  "info",   "verbose", "debug",
                                                      "debug2", "debug3", "debug4"};

} // namespace

std::string_view to_string(LogLevel level) {
    return level_names.at(static_cast<std::size_t>(level));
}

std::string_view to_string(Stream stream) {
    constexpr std::array names{"log", "stdout", "stderr", "observation"};
    return names.at(static_cast<std::size_t>(stream));
}

std::optional<LogLevel> parse_log_level(std::string_view name) {
    const auto* found = std::ranges::find(level_names, name);
    if (found == level_names.end())
        return std::nullopt;
    return static_cast<LogLevel>(found - level_names.begin());
}

} // namespace sluarun
