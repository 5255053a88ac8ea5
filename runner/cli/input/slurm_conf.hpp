// The little that the command line needs from slurm.conf, without linking Slurm.
#pragma once

#include "protocol/base/result.hpp"

#include <filesystem>
#include <map>
#include <vector>

namespace sluarun::cli {

/// SLURM_CONF, else /etc/slurm/slurm.conf, else the copy that a configless node has.
std::filesystem::path slurm_conf_path();

class SlurmConf {
public:
    /// With the files that it includes.
    static Result<SlurmConf> read(const std::filesystem::path& file);

    // Keys are in lower case.
    std::string value(const std::string& key, std::string_view otherwise = "") const;
    std::vector<std::string> values(const std::string& key) const;

    std::filesystem::path state_save_location() const;

    std::filesystem::path path;

private:
    Result<> add(const std::filesystem::path& file, int includes_left);
    std::string with_cluster(const std::string& text) const;

    std::map<std::string, std::vector<std::string>> values_;
};

} // namespace sluarun::cli
