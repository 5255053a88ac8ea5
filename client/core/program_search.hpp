// Finds sluarun-supervisor, wherever the installation has been put.
#pragma once

#include "protocol/base/result.hpp"

#include <filesystem>

namespace sluarun {

/// In `folder` if one is given. Else near the file that holds this code, and then where the build
/// was to be installed.
Result<std::filesystem::path> find_supervisor(const std::filesystem::path& folder);

} // namespace sluarun
