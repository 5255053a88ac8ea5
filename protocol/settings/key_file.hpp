// Reads the `key-file`, and those that stand beside it while the key is changed.
#pragma once

#include "protocol/base/result.hpp"

#include <sys/types.h>

#include <filesystem>
#include <vector>

namespace sluarun {

inline constexpr std::size_t least_key_bytes = 32;

/// The content of `file`, and then of `file`.new and `file`.old if they are usable. Each must hold
/// that many bytes and be for its owner alone: root, `slurm_user` or the caller.
Result<std::vector<std::string>> read_keys(const std::filesystem::path& file, uid_t slurm_user);

} // namespace sluarun
