// Everything that can fail when a supervisor starts, acquired before it serves anything.
#pragma once

#include "protocol/messages/messages.hpp"
#include "protocol/messages/startup.hpp"
#include "runner/supervisor/children/fork_server_link.hpp"
#include "runner/supervisor/switch/journal/journal_file.hpp"
#include "runner/supervisor/switch/journal/state_folder.hpp"

namespace sluarun {

struct StartupResources {
    ForkServerOrigin fork_server;
    std::optional<Descriptor> log_file;
    std::shared_ptr<const StateFolder> state_folder;
    std::unique_ptr<JournalStore> journal;
    JournalContent kept;
    Result<Descriptor> listening; // A private supervisor serves its host even if this failed.
};

/// A retryable error means that another supervisor still has the state-dir.
Result<StartupResources> acquire_resources(const Startup& startup);

} // namespace sluarun
