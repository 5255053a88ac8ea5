// The journal's SQLite database. Everything here blocks.
#pragma once

#include "runner/supervisor/switch/journal/commit_count.hpp"
#include "runner/supervisor/switch/journal/journal_store.hpp"

#include <functional>
#include <memory>

struct sqlite3;

namespace sluarun {

class Statement;

class JournalFile final : public JournalStore {
public:
    /// Creates the file if there is none. One that is damaged is an error, and is left as it is.
    /// One of an earlier format is brought up to date.
    static Result<std::unique_ptr<JournalFile>> open(const std::filesystem::path& path);

    ~JournalFile() override;

    Result<JournalContent> load();
    Result<> commit(const JournalChanges& changes) override;

    /// Called after each commit, and before any file is tidied away. It may end the process.
    std::function<void()> check_ownership = [] {};

private:
    JournalFile();
    static Result<> create(const std::filesystem::path& path);
    Result<> attach();
    Result<> migrate(std::int64_t version);
    Result<> replace_lost_log();
    bool connect(const std::filesystem::path& path);
    bool execute(const char* statements);
    bool prepare();
    bool write(const JournalChanges& changes);
    Result<std::int64_t> checked_version();
    Result<> check_commits(std::int64_t version);
    Error failure(std::string_view action) const;
    Error damage(std::string_view cause) const;

    struct Closer {
        void operator()(sqlite3* database) const;
    };

    std::filesystem::path path_;
    std::unique_ptr<sqlite3, Closer> database_;
    std::unique_ptr<Statement> put_run_, erase_run_, put_script_, put_commits_;
    std::unique_ptr<Statement> put_freed_, erase_freed_;
    CommitCount count_beside_;
    std::int64_t commits_ = 0;
    std::optional<ino_t> log_inode_; // Of the -wal file that SQLite has open.
};

} // namespace sluarun
