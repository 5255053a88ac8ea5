#include "client/slurm/node/node_script.hpp"

#include "client/slurm/node/this_node.hpp"

namespace sluarun::slurm {
namespace {

std::filesystem::path last_good_script(const SlurmConfig& config) {
    return spool_folder(config) / "last-good-switch.lua";
}

} // namespace

Result<std::unique_ptr<Client>> open_node_client(const SlurmConfig& config,
                                                 const Settings& settings) {
    return Client::open_connected({.settings = for_step(settings),
                                   .context = {.cluster = config.cluster},
                                   .hooks = {.log = log},
                                   .directory = "/", // Lua looks for modules there, as root.
                                   .detached = true,
                                   .last_good_script = last_good_script(config)});
}

Result<bool> node_has_step_function(const SlurmConfig& config, const Settings& settings) {
    if (std::error_code ignored;
        !exists(settings.script, ignored) && !exists(last_good_script(config), ignored))
        return false;
    const auto client = open_node_client(config, settings);
    return client ? (*client)->serving_script().transform(has_step_function) : client.error();
}

} // namespace sluarun::slurm
