#include "runner/cli/admin/service.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"
#include "protocol/settings/settings_file.hpp"
#include "runner/cli/admin/slurm_conf.hpp"

#include <unistd.h>

namespace sluarun::cli {
namespace {

namespace fs = std::filesystem;

fs::path socket_in(const fs::path& state_dir) {
    return listening_socket({.state_dir = state_dir});
}

std::vector<fs::path> usual_sockets() {
    std::vector<fs::path> sockets;
    if (const auto slurm = SlurmConf::read(slurm_conf_path()))
        sockets.push_back(listening_socket(for_controller({}, slurm->state_save_location())));
    if (const fs::path state_dir = default_state_dir(); !state_dir.empty())
        sockets.push_back(socket_in(state_dir));
    return sockets;
}

Result<Service> reach(Settings settings, const fs::path& socket, const HostHooks& hooks) {
    settings.socket = socket;
    auto client =
        Client::open_connected({.settings = settings, .hooks = hooks, .mirror_runs = false});
    if (!client)
        return client.error();
    return Service{std::move(settings), *std::move(client)};
}

} // namespace

Result<Service> reach_service(const Arguments& arguments, const HostHooks& hooks) {
    auto settings = settings_of(arguments);
    if (settings && arguments.config.empty() && listening_socket(*settings).empty()) {
        Arguments with_site_config = arguments;
        with_site_config.config =
            find_site_file(site_folders(slurm_conf_path().parent_path()), settings_file_name);
        settings = settings_of(with_site_config);
    }
    if (!settings)
        return settings.error();
    // A supervisor that was named but is down must not be mistaken for another that is up.
    if (const fs::path named = listening_socket(*settings); !named.empty())
        return reach(*settings, named, hooks);

    std::string tried;
    for (const fs::path& socket : usual_sockets()) {
        if (!is_absent(socket))
            return reach(*settings, socket, hooks);
        tried += formatted(" {} {}", tried.empty() ? "at" : "or", socket.string());
    }
    return Error{formatted("found no supervisor{}; name one with --socket", tried)};
}

Arguments impatient(Arguments arguments) {
    arguments.setting_flags.emplace(arguments.setting_flags.begin(), "queue-timeout", "3");
    return arguments;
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
