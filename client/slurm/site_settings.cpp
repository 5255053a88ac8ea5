#include "client/slurm/site_settings.hpp"

#include "client/files.hpp"

#include <algorithm>

namespace sluarun::slurm {

namespace fs = std::filesystem;

SiteSettings find_settings(const std::vector<fs::path>& folders) {
    const auto first_with = [&](const char* name) {
        return std::ranges::find_if(folders, [&](const fs::path& folder) {
            std::error_code unreachable;
            return fs::exists(fs::symlink_status(folder / name, unreachable));
        });
    };
    Settings settings;
    Result<> applied;
    if (const auto configured = first_with("sluarun.conf"); configured != folders.end()) {
        applied = load_settings_file(settings, *configured / "sluarun.conf");
    } else {
        const auto scripted = first_with("switch.lua");
        const fs::path& folder = scripted != folders.end() ? *scripted : folders.front();
        applied = apply_settings_file(settings, "", folder / "sluarun.conf");
    }
    return {std::move(settings), applied ? std::nullopt : std::optional(applied.error())};
}

Settings for_controller(Settings settings, const fs::path& state_save_location) {
    if (settings.socket.empty() && settings.state_dir.empty())
        settings.state_dir = state_save_location / "sluarun";
    return settings;
}

Settings for_step(Settings settings) {
    // Nodes read the same file as the controller, but these places are the controller's.
    settings.socket.clear();
    settings.state_dir.clear();
    settings.log_file.clear();
    settings.max_calls = 1;
    return settings;
}

} // namespace sluarun::slurm
