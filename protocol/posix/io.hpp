// Blocking reads and writes, and the errors of system calls.
#pragma once

#include "protocol/base/limits.hpp"
#include "protocol/base/result.hpp"
#include "protocol/posix/descriptor.hpp"

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace sluarun {

/// "cannot <action>: <errno's text>".
Error system_error(std::string_view action);

/// Reads up to the end, or until it has more than `limit` bytes. Nothing, with errno set, on error.
std::optional<std::string> read_all(int descriptor, std::size_t limit = std::string::npos);

/// Reads a file, pipe or terminal to its end. More than `limit` bytes are refused.
Result<std::string> read_file(const std::filesystem::path& path, std::size_t limit);

/// Not by way of /dev/stdin, which cannot be opened for a socket, or after a change of user.
Result<std::string> read_standard_input(std::size_t limit);

/// Blocks until all is written. False, with errno set, on error.
bool write_all(int descriptor, std::string_view bytes);

/// A path that may not be looked at is not absent: trying it gives the admin the real cause.
bool is_absent(const std::filesystem::path& path);

/// Makes the name of a new or renamed file durable. False, with errno set, on error.
bool sync_folder_of(const std::filesystem::path& file);

/// Gives `path` a new file, for its owner alone, in one durable step.
Result<> replace_file(const std::filesystem::path& path, std::string_view content);

/// Opens /dev/null on those of descriptors 0 to 2 that are closed, so that no socket becomes one of
/// them. A guest lets the result go again, and programs do not inherit it.
std::vector<Descriptor> occupy_standard_descriptors();

/// The same for good, for a program of ours.
void fill_standard_descriptors();

/// Moves what a standard descriptor holds to a new one, and leaves /dev/null in its place.
Descriptor take_standard(int descriptor);

std::string host_name();

} // namespace sluarun
