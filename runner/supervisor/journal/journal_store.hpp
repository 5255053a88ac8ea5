// What the journal holds, and what it needs of the place where that is kept.
#pragma once

#include "protocol/script_kind.hpp"
#include "runner/supervisor/runs/stored_run.hpp"

#include <map>

namespace sluarun {

struct StoredScript {
    std::string path;
    std::string text;
    ScriptFacts facts;
};

struct JournalContent {
    std::vector<StoredRun> runs;                 // Oldest first.
    std::map<std::string, StoredScript> scripts; // By role.
};

struct JournalChanges {
    std::map<Sluid, std::optional<StoredRun>> runs; // Nothing erases the run.
    std::map<std::string, StoredScript> scripts;

    bool empty() const { return runs.empty() && scripts.empty(); }
};

class JournalStore {
public:
    virtual ~JournalStore() = default;

    /// Blocks. All or nothing, and durable on success. It writes even if nothing has changed.
    virtual Result<> commit(const JournalChanges& changes) = 0;
};

} // namespace sluarun
