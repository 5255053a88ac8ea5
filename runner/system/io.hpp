// Blocking reads and writes, and the errors of system calls.
#pragma once

#include "protocol/descriptor.hpp"
#include "protocol/result.hpp"

#include <optional>
#include <string_view>

namespace sluarun {

/// "cannot <action>: <errno's text>".
Error system_error(std::string_view action);

/// Reads up to the end, or until it has more than `limit` bytes. Nothing, with errno set, on error.
std::optional<std::string> read_all(int descriptor, std::size_t limit = std::string::npos);

/// Blocks until all is written. False, with errno set, on error.
bool write_all(int descriptor, std::string_view bytes);

} // namespace sluarun
