// Finds and reads a sluarun.conf.
#pragma once

#include "protocol/settings/settings.hpp"

#include <optional>

namespace sluarun {

inline constexpr const char* settings_file_name = "sluarun.conf";

/// Where a site keeps its files, in order: beside slurm.conf, if that is known, and /etc/sluarun.
std::vector<std::filesystem::path> site_folders(const std::filesystem::path& slurm_conf_folder);

/// In the first of `folders` that has it, even as a broken link. Empty if none is seen to.
std::filesystem::path find_site_file(const std::vector<std::filesystem::path>& folders,
                                     const char* name);

/// Applies the file on top of `settings`.
Result<> load_settings_file(Settings& settings, const std::filesystem::path& path);

/// Applies the `name = value` lines of the file `path`, whose content is `text`. Relative paths,
/// and the defaults of `script` and `key-file`, are taken beside the file. The error is that of
/// the first bad line; the good lines count all the same.
Result<> apply_settings_file(Settings& settings, std::string_view text,
                             const std::filesystem::path& path);

/// With a problem, the settings are those of the file's good lines. They then serve only to tell
/// which jobs cannot run.
struct SiteSettings {
    Settings settings;
    std::optional<Error> problem;
};

/// From the first of `folders` that has a sluarun.conf. Without any, the defaults, with the files
/// of the first that has a switch.lua.
SiteSettings find_settings(const std::vector<std::filesystem::path>& folders);

/// Unless they name a service or a state-dir, the journal is in StateSaveLocation.
Settings for_controller(Settings settings, const std::filesystem::path& state_save_location);

} // namespace sluarun
