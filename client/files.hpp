// Reading whole files and settings, and keeping clear of the standard descriptors.
#pragma once

#include "protocol/descriptor.hpp"
#include "protocol/settings.hpp"

#include <vector>

namespace sluarun {

/// Reads a file, pipe or terminal to its end. More than `limit` bytes are refused.
Result<std::string> read_file(const std::filesystem::path& path, std::size_t limit);

/// Not by way of /dev/stdin, which cannot be opened for a socket, or after a change of user.
Result<std::string> read_standard_input(std::size_t limit);

/// Applies a sluarun.conf on top of `settings`.
Result<> load_settings_file(Settings& settings, const std::filesystem::path& path);

/// A host may have closed its standard descriptors, and may later write to them all the same.
/// While the result lives, no new descriptor gets one of their numbers.
std::vector<Descriptor> occupy_standard_descriptors();

} // namespace sluarun
