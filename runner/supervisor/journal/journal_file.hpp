// The journal's SQLite database. Everything here blocks.
#pragma once

#include "protocol/script_kind.hpp"
#include "runner/supervisor/runs/stored_run.hpp"

#include <filesystem>
#include <map>
#include <memory>

struct sqlite3;

namespace sluarun {

class Statement;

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

class JournalFile {
public:
    /// Creates the file if there is none. One that is damaged is an error, and is left as it is.
    static Result<std::unique_ptr<JournalFile>> open(const std::filesystem::path& path);

    ~JournalFile();

    Result<JournalContent> load();

    /// All or nothing, and durable on success.
    Result<> commit(const JournalChanges& changes);

    /// Writes without changing anything. A commit that only erases absent runs writes nothing.
    Result<> probe();

private:
    JournalFile();
    static Result<> create(const std::filesystem::path& path);
    bool connect(const std::filesystem::path& path);
    bool execute(const char* statements);
    bool prepare();
    bool write(const JournalChanges& changes);
    Result<> check();
    Error failure(std::string_view action) const;
    Error damage(std::string_view cause) const;

    struct Closer {
        void operator()(sqlite3* database) const;
    };

    std::filesystem::path path_;
    std::unique_ptr<sqlite3, Closer> database_;
    std::unique_ptr<Statement> put_run_, erase_run_, put_script_;
};

} // namespace sluarun
