// What a call prints and logs, as records.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sluarun {

/// Slurm's levels, most severe first.
enum class LogLevel : std::uint8_t {
    error,
    info,
    verbose,
    debug,
    debug2,
    debug3,
    debug4,
    last = debug4,
};

enum class Stream : std::uint8_t {
    log,
    standard_output,
    standard_error,
    observation, // A whole JSON object from the host's harness, if it set one. Never logged.
    last = observation,
};

/// One line, or a piece of one. The body is UTF-8, but may hold control characters: pass it
/// through `printable` on its way to a terminal or a log.
struct OutputRecord {
    Stream stream = Stream::log;
    LogLevel level = LogLevel::info; // Of a log line.
    std::string body;                // With its newline, if the script wrote one.
    bool partial = false;            // The line goes on in the stream's next record, if any.
};

std::string_view to_string(LogLevel level);
std::string_view to_string(Stream stream);
std::optional<LogLevel> parse_log_level(std::string_view name);

} // namespace sluarun
