// Finds and reaches a supervisor that is already running.
#pragma once

#include "client/client.hpp"
#include "runner/cli/arguments/arguments.hpp"

namespace sluarun::cli {

struct Service {
    Settings settings;
    std::unique_ptr<Client> client;
};

/// Never starts one.
Result<Service> reach_service(const Arguments& arguments, const HostHooks& hooks = {});

/// For a monitoring system, which will not wait for a silent supervisor as long as a setup would.
Arguments impatient(Arguments arguments);

/// Where `serve` keeps its journal unless told. Empty for a user without a home.
std::filesystem::path default_state_dir();

} // namespace sluarun::cli
