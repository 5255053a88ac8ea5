// Where on this host a supervisor may be listening.
#pragma once

#include "runner/cli/arguments/arguments.hpp"

namespace sluarun::cli {

/// As `settings_of`, but on top of the site's sluarun.conf if nothing else names a socket.
Result<Settings> with_site_settings(const Arguments& arguments);

/// Where the plugin and `serve` put theirs unless told.
std::vector<std::filesystem::path> usual_sockets();

/// The first of all those that is there, or may be; else empty.
std::filesystem::path any_socket(const Arguments& arguments);

/// Where `serve` keeps its journal unless told. Empty for a user without a home.
std::filesystem::path default_state_dir();

} // namespace sluarun::cli
