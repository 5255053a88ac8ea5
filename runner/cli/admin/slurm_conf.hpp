// The little that the command line needs from slurm.conf, without linking Slurm.
#pragma once

#include <filesystem>

namespace sluarun::cli {

/// SLURM_CONF, else /etc/slurm/slurm.conf.
std::filesystem::path slurm_conf_path();

/// Empty if the file cannot be read.
std::filesystem::path state_save_location(const std::filesystem::path& slurm_conf);

} // namespace sluarun::cli
