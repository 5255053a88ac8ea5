// The files that a host reads for itself.
#pragma once

#include "protocol/settings.hpp"

namespace sluarun {

/// Reads a file, pipe or terminal to its end. More than `limit` bytes are refused.
Result<std::string> read_file(const std::filesystem::path& path, std::size_t limit);

/// Not by way of /dev/stdin, which cannot be opened for a socket, or after a change of user.
Result<std::string> read_standard_input(std::size_t limit);

/// Applies a sluarun.conf on top of `settings`.
Result<> load_settings_file(Settings& settings, const std::filesystem::path& path);

} // namespace sluarun
