#include "protocol/settings/reload.hpp"

#include "protocol/posix/io.hpp"
#include "protocol/settings/settings_file.hpp"

#include <algorithm>

namespace sluarun {

std::vector<std::string> overridden_settings(const Settings& settings) {
    Settings as_in_file;
    std::ignore = apply_settings_file(as_in_file, settings.file_text, settings.file);
    std::vector<std::string> names;
    for (const Setting& setting : all_settings())
        if (setting.show(settings) != setting.show(as_in_file))
            names.emplace_back(setting.name);
    return names;
}

Result<Settings> reread_settings(const std::filesystem::path& file, bool may_be_absent) {
    Settings fresh;
    const Result<> read = may_be_absent && is_absent(file) ? apply_settings_file(fresh, "", file)
                                                           : load_settings_file(fresh, file);
    return read ? Result<Settings>(std::move(fresh)) : read.error();
}

SettingChanges take_settings(Settings& in_force, const Settings& fresh,
                             const std::vector<std::string>& overridden) {
    SettingChanges changes;
    for (const Setting& setting : all_settings()) {
        const std::string value = setting.show(fresh);
        if (value == setting.show(in_force) || std::ranges::contains(overridden, setting.name))
            continue;
        // Lines for a host's log have another form, and go another way.
        const bool moves_log =
            setting.name == "log-file" && in_force.log_file.empty() != value.empty();
        if (setting.needs_restart || moves_log)
            changes.need_restart.emplace_back(setting.name);
        else if (setting.parse(in_force, value))
            changes.changed.emplace_back(setting.name);
    }
    return changes;
}

} // namespace sluarun
