// What the controller remembers of a site's settings, and what a node uses of them.
#pragma once

#include "protocol/settings/settings_file.hpp"

#include <vector>

namespace sluarun::slurm {

/// A bad file may have lost the very line that says `jobs = all`, and jobs would then run without
/// their setup. So a mark in StateSaveLocation records whether the last good file said that.
SiteSettings with_jobs_remembered(SiteSettings site,
                                  const std::filesystem::path& state_save_location);

// The controller's runs are where its last supervisor kept them, whatever the settings say now. A
// link in StateSaveLocation records that, unless it has always been the default place.
std::filesystem::path last_state_dir(const Settings& settings,
                                     const std::filesystem::path& state_save_location);
Result<> record_state_dir(const std::filesystem::path& state_dir,
                          const std::filesystem::path& state_save_location);

Settings for_step(Settings settings);

} // namespace sluarun::slurm
