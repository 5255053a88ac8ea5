// The checks of `sluarun doctor` that say whether Slurm will load our plugins.
#pragma once

#include "runner/cli/admin/checkup.hpp"
#include "runner/cli/input/slurm_conf.hpp"

#include <optional>

namespace sluarun::cli {

class PluginChecks {
public:
    explicit PluginChecks(const SlurmConf& slurm);

    Checkup plugin_dir() const;
    Checkup prep_plugins() const;
    Checkup release() const;

    /// Unset if the script does not load.
    Checkup plugstack(std::optional<bool> has_step_function) const;

private:
    struct StackLine {
        bool is_required = false;
        std::filesystem::path plugin;
    };

    std::filesystem::path find_plugin(const std::filesystem::path& name) const;
    void read_stack(const std::filesystem::path& file, int includes_left);

    const SlurmConf& slurm_;
    std::vector<std::filesystem::path> folders_;
    std::filesystem::path stack_file_;
    std::optional<StackLine> stack_line_;
};

} // namespace sluarun::cli
