// Slurm's resources.yaml, as far as a dry run needs it.
#pragma once

#include "protocol/kinds/hres/contract.hpp"
#include "runner/cli/report/job_report.hpp"

#include <filesystem>
#include <map>

namespace sluarun::cli {

enum class ChargeMode { one_layer, every_layer, per_node }; // MODE_1, MODE_2 and MODE_3.

struct ResourceDefinition {
    hres::Resource resource; // A parent layer without nodes has its children's.
    ChargeMode mode = ChargeMode::one_layer;
    std::map<std::string, std::uint32_t, std::less<>> variables; // Names for counts.
    bool has_plugin = false;
    bool disabled = false;
};

struct ResourcesFile {
    std::vector<ResourceDefinition> definitions;
    std::vector<Warning> warnings;
};

/// A script's relative `path` becomes one beside the file.
Result<ResourcesFile> read_resources(const std::filesystem::path& path);

} // namespace sluarun::cli
