// A private temporary folder, which goes with its owner.
#pragma once

#include "protocol/base/result.hpp"

#include <filesystem>
#include <memory>

namespace sluarun::cli {

using ScratchFolder = std::shared_ptr<const std::filesystem::path>;

Result<ScratchFolder> make_scratch_folder();

} // namespace sluarun::cli
