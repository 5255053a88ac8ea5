#include "runner/cli/arguments/arguments.hpp"

#include "protocol/settings/settings_file.hpp"

namespace sluarun::cli {
namespace {

std::string absolute(const std::string& path) {
    std::error_code unknown;
    const auto whole = std::filesystem::absolute(path, unknown);
    return unknown ? path : whole.string();
}

} // namespace

Result<> apply_config(Settings& settings, const Arguments& arguments) {
    if (arguments.config.empty())
        return {};
    const Result<> loaded = load_settings_file(settings, arguments.config);
    return arguments.skips_bad_settings && !settings.file.empty() ? Result<>() : loaded;
}

Result<> apply_flags(Settings& settings, const Arguments& arguments) {
    for (const auto& [name, value] : arguments.setting_flags) {
        const bool is_path = find_setting(name)->is_path();
        const auto applied = apply_setting(settings, name, is_path ? absolute(value) : value);
        if (!applied)
            return Error{"--" + applied.error().message};
    }
    if (!arguments.script.empty())
        settings.script = absolute(arguments.script);
    return {};
}

Result<Settings> settings_of(const Arguments& arguments) {
    Settings settings;
    for (const auto apply : {apply_config, apply_flags})
        if (const auto applied = apply(settings, arguments); !applied)
            return applied.error();
    return settings;
}

} // namespace sluarun::cli
