#include "runner/cli/admin/service.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"
#include "runner/cli/arguments/sockets.hpp"

namespace sluarun::cli {
namespace {

namespace fs = std::filesystem;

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
    auto settings = with_site_settings(arguments);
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

Result<Service> reach_service_anyway(Arguments arguments) {
    const auto settings = with_site_settings(arguments);
    arguments.skips_bad_settings = true;
    auto service = reach_service(arguments);
    if (settings)
        return service;
    if (!service)
        return settings.error();
    service->settings_fault = settings.error();
    return service;
}

Arguments impatient(Arguments arguments) {
    arguments.setting_flags.emplace(arguments.setting_flags.begin(), "queue-timeout", "3");
    return arguments;
}

} // namespace sluarun::cli
