#include "runner/cli/service/service.hpp"

#include "protocol/text.hpp"
#include "runner/cli/service/slurm_conf.hpp"

#include <unistd.h>

namespace sluarun::cli {
namespace {

namespace fs = std::filesystem;

/// A path that may not be looked at is not absent: trying it gives the admin the real cause.
bool is_absent(const fs::path& path) {
    std::error_code ignored;
    return fs::status(path, ignored).type() == fs::file_type::not_found;
}

fs::path socket_in(const fs::path& state_dir) {
    return listening_socket({.state_dir = state_dir});
}

/// Where the Slurm plugins look for it.
std::string site_config() {
    for (const fs::path& folder : {slurm_conf_path().parent_path(), fs::path("/etc/sluarun")})
        if (const fs::path config = folder / "sluarun.conf"; !is_absent(config))
            return config;
    return {};
}

std::vector<fs::path> usual_sockets() {
    std::vector<fs::path> sockets;
    if (const fs::path saved = state_save_location(slurm_conf_path()); !saved.empty())
        sockets.push_back(socket_in(saved / "sluarun"));
    if (const fs::path state_dir = default_state_dir(); !state_dir.empty())
        sockets.push_back(socket_in(state_dir));
    return sockets;
}

Result<Service> reach(Settings settings, const fs::path& socket) {
    settings.socket = socket;
    auto client = Client::open_connected({.settings = settings, .mirror_runs = false});
    if (!client)
        return client.error();
    return Service{std::move(settings), *std::move(client)};
}

} // namespace

Result<Service> reach_service(const Arguments& arguments) {
    auto settings = settings_of(arguments);
    if (settings && arguments.config.empty() && listening_socket(*settings).empty()) {
        Arguments with_site_config = arguments;
        with_site_config.config = site_config();
        settings = settings_of(with_site_config);
    }
    if (!settings)
        return settings.error();
    // A supervisor that was named but is down must not be mistaken for another that is up.
    if (const fs::path named = listening_socket(*settings); !named.empty())
        return reach(*settings, named);

    std::string tried;
    for (const fs::path& socket : usual_sockets()) {
        if (!is_absent(socket))
            return reach(*settings, socket);
        tried += formatted(" {} {}", tried.empty() ? "at" : "or", socket.string());
    }
    return Error{formatted("found no supervisor{}; name one with --socket", tried)};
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
