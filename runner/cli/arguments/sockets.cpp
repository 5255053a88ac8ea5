#include "runner/cli/arguments/sockets.hpp"

#include "protocol/posix/io.hpp"
#include "protocol/settings/settings_file.hpp"
#include "runner/cli/input/slurm_conf.hpp"

#include <unistd.h>

namespace sluarun::cli {

namespace fs = std::filesystem;

Result<Settings> with_site_settings(const Arguments& arguments) {
    auto settings = settings_of(arguments);
    if (!settings || !arguments.config.empty() || !listening_socket(*settings).empty())
        return settings;
    Arguments with_site_config = arguments;
    with_site_config.config =
        find_site_file(site_folders(slurm_conf_path().parent_path()), settings_file_name);
    return settings_of(with_site_config);
}

std::vector<fs::path> usual_sockets() {
    std::vector<fs::path> sockets;
    if (const auto slurm = SlurmConf::read(slurm_conf_path()))
        sockets.push_back(listening_socket(for_controller({}, slurm->state_save_location())));
    if (const fs::path state_dir = default_state_dir(); !state_dir.empty())
        sockets.push_back(listening_socket({.state_dir = state_dir}));
    return sockets;
}

fs::path any_socket(const Arguments& arguments) {
    std::vector<fs::path> sockets = usual_sockets();
    for (const Arguments& given : {arguments, Arguments{.skips_bad_settings = true}})
        if (const auto settings = with_site_settings(given))
            sockets.push_back(listening_socket(*settings));
    std::erase_if(sockets,
                  [](const fs::path& socket) { return socket.empty() || is_absent(socket); });
    return sockets.empty() ? fs::path() : sockets.front();
}

fs::path default_state_dir() {
    if (::geteuid() == 0)
        return "/var/lib/sluarun";
    for (const auto& [variable, below] :
         {std::pair("XDG_STATE_HOME", "sluarun"), std::pair("HOME", ".local/state/sluarun")})
        if (const char* folder = std::getenv(variable); folder && *folder == '/')
            return fs::path(folder) / below;
    return {};
}

} // namespace sluarun::cli
