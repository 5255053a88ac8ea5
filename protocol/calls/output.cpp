#include "protocol/calls/output.hpp"

#include "protocol/base/text.hpp"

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
    return parse_word<LogLevel>(level_names, name);
}

} // namespace sluarun
