// Finds a site's sluarun.conf, and fits it to the controller or to a node.
#pragma once

#include "protocol/settings/settings.hpp"

#include <vector>

namespace sluarun::slurm {

/// With a problem, the settings are those of the file's good lines. They then serve only to tell
/// which jobs cannot run.
struct SiteSettings {
    Settings settings;
    std::optional<Error> problem;
};

/// From the first of `folders` that has a sluarun.conf. Without any, the defaults, with the files
/// of the first that has a switch.lua.
SiteSettings find_settings(const std::vector<std::filesystem::path>& folders);

/// A bad file may have lost the very line that says `jobs = all`, and jobs would then run without
/// their setup. So a mark in StateSaveLocation records whether the last good file said that.
SiteSettings with_jobs_remembered(SiteSettings site,
                                  const std::filesystem::path& state_save_location);

Settings for_controller(Settings settings, const std::filesystem::path& state_save_location);

// The controller's runs are where its last supervisor kept them, whatever the settings say now. A
// link in StateSaveLocation records that, unless it has always been the default place.
std::filesystem::path last_state_dir(const Settings& settings,
                                     const std::filesystem::path& state_save_location);
Result<> record_state_dir(const std::filesystem::path& state_dir,
                          const std::filesystem::path& state_save_location);

Settings for_step(Settings settings);

} // namespace sluarun::slurm
