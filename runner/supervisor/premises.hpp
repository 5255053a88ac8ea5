// Everything that can fail when a supervisor starts, acquired before it serves anything.
#pragma once

#include "protocol/messages.hpp"
#include "runner/supervisor/calls/fork_server_link.hpp"
#include "runner/supervisor/journal/journal_file.hpp"
#include "runner/supervisor/journal/state_folder.hpp"

namespace sluarun {

struct Startup {
    Settings settings;
    bool is_private = false; // Standard input is the host's socket, and standard error its log.
    bool host_takes_log = false;
    bool detach = false;

    // See ClientOptions.
    bool shares_state_dir = false;
    bool takes_over = false;
    std::filesystem::path last_good_script;
};

struct Premises {
    ForkServerOrigin fork_server;
    std::unique_ptr<LogWriter> log_writer;
    std::shared_ptr<const StateFolder> state_folder;
    std::unique_ptr<JournalFile> journal;
    JournalContent kept;
    Result<Descriptor> listening; // A private supervisor serves its host even if this failed.
};

/// A retryable refusal means that another supervisor still has the state-dir.
std::variant<Premises, reply::Refused> acquire_premises(const Startup& startup);

} // namespace sluarun
