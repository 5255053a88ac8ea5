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
};

std::vector<std::string> arguments_of(const Startup& startup);
Result<> read_arguments(std::span<char*> arguments, Startup& startup);

} // namespace sluarun
