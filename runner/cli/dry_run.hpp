// The private supervisor of a dry run, which touches no service's socket, journal or log.
#pragma once

#include "client/client.hpp"
#include "runner/cli/arguments.hpp"

namespace sluarun::cli {

/// Fails unless the settings name a script that can be read.
Result<Settings> dry_run_settings(const Arguments& arguments);

/// `cluster` is the job's, and may be empty.
Result<std::unique_ptr<Client>> open_dry_run(const Settings& settings, std::string_view cluster);

} // namespace sluarun::cli
