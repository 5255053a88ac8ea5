// What the journal holds, and what it needs of the place where that is kept.
#pragma once

#include "protocol/calls/contract.hpp"
#include "protocol/messages/status.hpp"
#include "runner/supervisor/switch/journal/stored_run.hpp"

#include <map>

namespace sluarun {

struct StoredScript {
    std::string path;
    std::string text;
    ScriptFacts facts;
};

/// Of two numbers that are free, the one with the lower turn was freed first.
using FreedTurn = std::int64_t;

struct JournalContent {
    std::vector<StoredRun> runs;                 // Oldest first.
    std::map<std::string, StoredScript> scripts; // By role.
    std::optional<Standstill> pause;
    std::map<Lease, FreedTurn> freed;
};

struct PauseChange {
    std::optional<Standstill> to;
};

struct JournalChanges {
    std::map<Sluid, std::optional<StoredRun>> runs; // Nothing erases the run.
    std::map<std::string, StoredScript> scripts;
    std::optional<PauseChange> pause;
    std::map<Lease, std::optional<FreedTurn>> freed;

    bool empty() const { return runs.empty() && scripts.empty() && !pause && freed.empty(); }
};

class JournalStore {
public:
    virtual ~JournalStore() = default;

    /// One that is not outlives only the supervisor, and never blocks.
    virtual bool is_on_disk() const { return true; }

    /// All or nothing, and durable on success. On disk it writes even if nothing has changed.
    virtual Result<> commit(const JournalChanges& changes) = 0;
};

} // namespace sluarun
