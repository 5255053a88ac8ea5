// Blocking reads and writes, and the errors of system calls.
#pragma once

#include "protocol/descriptor.hpp"
#include "protocol/result.hpp"

#include <filesystem>
#include <optional>
#include <string_view>

namespace sluarun {

/// "cannot <action>: <errno's text>".
Error system_error(std::string_view action);

/// Reads up to the end, or until it has more than `limit` bytes. Nothing, with errno set, on error.
std::optional<std::string> read_all(int descriptor, std::size_t limit = std::string::npos);

/// Blocks until all is written. False, with errno set, on error.
bool write_all(int descriptor, std::string_view bytes);

/// Makes the name of a new or renamed file durable. False, with errno set, on error.
bool sync_folder_of(const std::filesystem::path& file);

/// Gives `path` a new file, for its owner alone, in one durable step.
Result<> replace_file(const std::filesystem::path& path, std::string_view content);

} // namespace sluarun
