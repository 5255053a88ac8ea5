// Finds and reaches a supervisor that is already running.
#pragma once

#include "client/client.hpp"
#include "runner/cli/arguments/arguments.hpp"

namespace sluarun::cli {

struct Service {
    Settings settings;
    std::unique_ptr<Client> client;
    std::optional<Error> settings_fault;
};

/// Never starts one.
Result<Service> reach_service(const Arguments& arguments, const HostHooks& hooks = {});

/// For the commands that an admin needs most just when sluarun.conf has an error. Its good lines
/// then say where the supervisor is.
Result<Service> reach_service_anyway(Arguments arguments);

/// For a monitoring system, which will not wait for a silent supervisor as long as a setup would.
Arguments impatient(Arguments arguments);

} // namespace sluarun::cli
