// The arguments of sluarun-supervisor, which the client library and `sluarun serve` give it.
#pragma once

#include "protocol/settings/settings.hpp"

namespace sluarun {

struct Startup {
    Settings settings;
    bool is_private = false; // Standard input is the host's socket, and standard error its log.
    bool has_scratch_journal = false; // As its standard output.
    bool host_takes_log = false;
    // See ClientOptions.
    bool detach = false;
    bool shares_state_dir = false;
    bool takes_over = false;
    std::filesystem::path last_good_script;

    // For reading `settings.file` again.
    std::vector<std::string> overridden;
    bool file_may_be_absent = false;
    bool rereads_file = false; // At once, since the supervisor that it replaces may have.
};

/// With what it needs to reload them.
Startup startup_with(const Settings& settings);

std::vector<std::string> arguments_of(const Startup& startup);
Result<> read_arguments(std::span<char*> arguments, Startup& startup);

} // namespace sluarun
