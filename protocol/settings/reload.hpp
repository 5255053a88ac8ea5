// Which settings follow a sluarun.conf that is read again.
#pragma once

#include "protocol/settings/settings.hpp"

namespace sluarun {

/// The names of those that a flag or a host has made differ from their file.
std::vector<std::string> overridden_settings(const Settings& settings);

/// What `file` says now. One that `may_be_absent` then gives the defaults.
Result<Settings> reread_settings(const std::filesystem::path& file, bool may_be_absent);

struct SettingChanges {
    std::vector<std::string> changed;
    std::vector<std::string> need_restart;
};

/// Takes from `fresh` each setting that is not `overridden`, if it can change without a restart.
SettingChanges take_settings(Settings& in_force, const Settings& fresh,
                             const std::vector<std::string>& overridden);

} // namespace sluarun
