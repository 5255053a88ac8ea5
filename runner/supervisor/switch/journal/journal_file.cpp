#include "runner/supervisor/switch/journal/journal_file.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"
#include "runner/supervisor/switch/journal/statement.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <span>

namespace sluarun {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t application_id = 0x534c5541; // "SLUA"

// Each step makes the next version of the format, and is never changed once it is released. A new
// journal takes them all.
constexpr std::array format_steps{
    R"(
    CREATE TABLE runs (
        sluid TEXT PRIMARY KEY, job_id INTEGER NOT NULL, state TEXT NOT NULL, nodes TEXT NOT NULL,
        since INTEGER NOT NULL, message TEXT NOT NULL, restart_count INTEGER, submit_time INTEGER,
        script_had_teardown INTEGER NOT NULL, job BLOB NOT NULL, jobinfo BLOB NOT NULL);
    CREATE TABLE scripts (
        role TEXT PRIMARY KEY, path TEXT NOT NULL, text BLOB NOT NULL, functions TEXT NOT NULL);
)",
    // Version 1 said of every setup under way that its script had a teardown.
    R"(
    ALTER TABLE runs ADD COLUMN setup_raised INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE commits (count INTEGER NOT NULL, is_in_use INTEGER NOT NULL);
    INSERT INTO commits VALUES (0, 0);
    UPDATE runs SET script_had_teardown = 0
        WHERE NOT EXISTS (SELECT * FROM scripts WHERE role = 'last_with_teardown');
)",
    // When an earlier run failed is not known, only that it was not before the run began.
    R"(
    ALTER TABLE runs ADD COLUMN failed_since INTEGER;
    ALTER TABLE runs ADD COLUMN user TEXT NOT NULL DEFAULT '';
    ALTER TABLE runs ADD COLUMN script_hash TEXT NOT NULL DEFAULT '';
    ALTER TABLE runs ADD COLUMN setup_cause TEXT NOT NULL DEFAULT '';
    UPDATE runs SET failed_since = since WHERE state = 'failed';
    UPDATE runs SET setup_cause = 'the cause was not recorded' WHERE jobinfo = x'00';
    CREATE TABLE pause (since INTEGER NOT NULL, reason TEXT NOT NULL);
)",
    R"(
    ALTER TABLE runs ADD COLUMN leases TEXT NOT NULL DEFAULT '';
    CREATE TABLE freed (
        pool TEXT, number INTEGER, turn INTEGER NOT NULL, PRIMARY KEY (pool, number)) WITHOUT ROWID;
)"};
constexpr auto latest_version = std::ssize(format_steps);

// With the exclusive lock taken first, WAL needs no shared memory, and so works on NFS.
constexpr const char* modes = R"(
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA journal_size_limit = 8388608;
)";

/// A JSON object from each function's name to whether it affirmed.
std::string functions_text(const ScriptFacts& facts) {
    Dictionary functions;
    for (const ScriptFacts::Global& function : facts.functions)
        functions.emplace_back(function.name, facts.affirms(function.name));
    return to_json(std::move(functions));
}

std::optional<ScriptFacts> kept_facts(std::string_view text) {
    const auto functions = parse_json(text);
    if (!functions || !functions->as<Dictionary>())
        return std::nullopt;
    ScriptFacts facts;
    for (const auto& [name, affirmed] : *functions->as<Dictionary>()) {
        facts.functions.push_back({name});
        if (affirmed == Value(true))
            facts.affirmed.push_back(name);
    }
    return facts;
}

std::optional<StoredRun> run_from(const Statement& row) {
    const auto sluid = parse_sluid(row.bytes(0));
    const auto state = parse_run_state(row.bytes(2));
    const std::string leases_text = row.bytes(16);
    const auto mapping = leases_text.empty() ? Value() : parse_json(leases_text);
    auto leases = mapping ? leases_from(*mapping) : mapping.error();
    if (!sluid || !state || !leases)
        return std::nullopt;
    const auto job_id = static_cast<std::uint32_t>(row.integer(1).value_or(0));
    return StoredRun{{*sluid, job_id, *state, row.bytes(3), row.integer(4).value_or(0),
                      row.bytes(5), row.integer(6), row.integer(7), row.integer(11) != 0, false,
                      row.integer(12), row.bytes(13), row.bytes(14)},
                     row.integer(8) != 0,
                     row.bytes(9),
                     row.bytes(10),
                     row.bytes(15),
                     *std::move(leases)};
}

std::optional<ino_t> inode_of_log(const fs::path& journal) {
    struct stat log{};
    return ::stat((journal.string() + "-wal").c_str(), &log) == 0 ? std::optional(log.st_ino)
                                                                  : std::nullopt;
}

} // namespace

JournalFile::JournalFile() = default;

JournalFile::~JournalFile() {
    check_ownership();
    if (log_inode_)
        execute("UPDATE commits SET is_in_use = 0");
}

void JournalFile::Closer::operator()(sqlite3* database) const {
    sqlite3_close(database);
}

/// Built aside and then renamed, so that an empty or schemaless journal can only mean damage.
Result<> JournalFile::create(const fs::path& path) {
    const std::string draft = path.string() + ".new";
    if (!Descriptor(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)))
        return system_error("create the journal " + path.string());
    const std::string marking =
        formatted("PRAGMA journal_mode = MEMORY; PRAGMA application_id = {}", application_id);
    JournalFile file;
    if (!file.connect(draft) || !file.execute(marking.c_str()))
        return file.failure("create");
    if (const auto made = file.migrate(0); !made)
        return made.error();
    file.database_.reset();
    if (::rename(draft.c_str(), path.c_str()) != 0 || !sync_folder_of(path))
        return system_error("create the journal " + path.string());
    return {};
}

Result<> JournalFile::migrate(std::int64_t version) {
    const auto steps = std::span(format_steps).subspan(version);
    const std::string statements =
        formatted("BEGIN; {} PRAGMA user_version = {}; COMMIT;", joined(steps, ""), latest_version);
    if (!steps.empty() && !execute(statements.c_str()))
        return failure(version == 0 ? "create" : "upgrade");
    return {};
}

Result<std::unique_ptr<JournalFile>> JournalFile::open(const fs::path& path) {
    std::unique_ptr<JournalFile> file(new JournalFile);
    file->path_ = path;
    auto count = CommitCount::open(path);
    if (!count)
        return count.error();
    file->count_beside_ = std::move(*count);
    std::error_code missing;
    if (fs::file_size(path, missing) == 0)
        return file->damage("it is empty");
    if (missing == std::errc::no_such_file_or_directory) {
        if (inode_of_log(path))
            return file->damage("it is missing, but its -wal file is there");
        if (file->count_beside_.read() > 0)
            return file->damage("it is missing, but its -commits file is there");
        if (const auto created = create(path); !created)
            return created.error();
    }
    if (const auto attached = file->attach(); !attached)
        return attached.error();
    return file;
}

Result<> JournalFile::attach() {
    if (!connect(path_) || !execute("PRAGMA locking_mode = EXCLUSIVE"))
        return failure("open");
    // SQLite settles for reading a file that it may not write, and would never ask again.
    if (sqlite3_db_readonly(database_.get(), "main") != 0)
        return Error{formatted("cannot open the journal {}: it is read-only", path_.string())};
    // Closing would otherwise delete a -wal file that is damaged, which may yet be mended.
    sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    const auto version = checked_version();
    if (!version)
        return version.error();
    if (const auto whole = check_commits(*version); !whole)
        return whole.error();
    sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
    if (!execute(modes))
        return failure("open");
    if (const auto migrated = migrate(*version); !migrated)
        return migrated.error();
    if (const auto noted =
            count_beside_.read() ? Result<>() : count_beside_.write_durably(commits_);
        !noted)
        return noted.error();
    if (!prepare())
        return failure("open");
    // In the database file itself, which from now on is not whole without the two beside it. On a
    // full disk that must wait for another start, and teardowns must not.
    execute("UPDATE commits SET is_in_use = 1; PRAGMA wal_checkpoint");
    log_inode_ = inode_of_log(path_);
    return {};
}

bool JournalFile::connect(const fs::path& path) {
    for (auto* statement :
         {&put_run_, &erase_run_, &put_script_, &put_commits_, &put_freed_, &erase_freed_})
        statement->reset();
    database_.reset();
    path_ = path;
    sqlite3* database = nullptr;
    const int opened = sqlite3_open_v2(path.c_str(), &database, SQLITE_OPEN_READWRITE, nullptr);
    database_.reset(database);
    return opened == SQLITE_OK;
}

Result<std::int64_t> JournalFile::checked_version() {
    Statement row(database_.get(),
                  "SELECT * FROM pragma_application_id, pragma_user_version, pragma_quick_check");
    if (!row.next_row())
        return failure("open");
    if (row.integer(0) != application_id)
        return damage("it is not a journal of sluarun's");
    const std::int64_t version = row.integer(1).value_or(0);
    if (version < 1 || version > latest_version)
        return Error{formatted("the journal {} has format version {}, and this release reads up to "
                               "version {}: use the release that wrote it, or a later one",
                               path_.string(), version, latest_version)};
    if (row.bytes(2) != "ok")
        return damage(printable(row.bytes(2)));
    return version;
}

Result<> JournalFile::check_commits(std::int64_t version) {
    Statement row(database_.get(), version == 1 ? "SELECT 0, 0" : "SELECT * FROM commits");
    commits_ = row.next_row() ? row.integer(0).value_or(-1) : -1;
    if (commits_ < 0 || commits_ > INT64_MAX / 2)
        return damage("its count of commits is unreadable");
    const auto made = count_beside_.read();
    if (made ? made <= commits_ : row.integer(1) == 0)
        return {};
    const std::string cause =
        made
            ? formatted("it has only {} of its {} commits, as when its -wal file is lost or harmed",
                        commits_, *made)
            : "it was not closed, and its -commits file is lost, so its -wal file may be too";
    return Error{formatted("the journal {} is damaged ({}); restore it, or write 0 into {} to "
                           "start with the runs that are left",
                           path_.string(), cause, CommitCount::beside(path_).string())};
}

Result<JournalContent> JournalFile::load() {
    JournalContent content;
    Statement runs(database_.get(), "SELECT * FROM runs ORDER BY rowid");
    while (runs.next_row()) {
        auto run = run_from(runs);
        if (!run)
            return damage(formatted("the run {} is unreadable", in_quotes(runs.bytes(0))));
        content.runs.push_back(std::move(*run));
    }
    if (!runs.reached_end())
        return failure("read");
    Statement scripts(database_.get(), "SELECT * FROM scripts");
    while (scripts.next_row()) {
        auto facts = kept_facts(scripts.bytes(3));
        if (!facts)
            return damage("a kept script is unreadable");
        content.scripts[scripts.bytes(0)] = {scripts.bytes(1), scripts.bytes(2), std::move(*facts)};
    }
    Statement pause(database_.get(), "SELECT * FROM pause");
    while (pause.next_row())
        content.pause = {pause.integer(0).value_or(0), pause.bytes(1)};
    Statement freed(database_.get(), "SELECT * FROM freed");
    while (freed.next_row())
        content.freed[{freed.bytes(0), freed.integer(1).value_or(0)}] =
            freed.integer(2).value_or(0);
    if (!scripts.reached_end() || !pause.reached_end() || !freed.reached_end())
        return failure("read");
    return content;
}

Result<> JournalFile::commit(const JournalChanges& changes) {
    if (const auto attached = log_inode_ ? Result<>() : attach(); !attached)
        return attached.error();
    const bool is_written =
        execute("BEGIN") && write(changes) && put_commits_->run(commits_ + 1) && execute("COMMIT");
    const Result<> written = is_written ? Result<>() : failure("write");
    if (!is_written)
        execute("ROLLBACK");
    const bool has_lost_log = inode_of_log(path_) != log_inode_;
    check_ownership();
    if (!is_written)
        return written.error();
    ++commits_;

    // In WAL mode SQLite goes on writing to files that the next supervisor would not find.
    int moved = 0;
    sqlite3_file_control(database_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved != 0)
        return Error{
            formatted("cannot write the journal {}: it has been moved or deleted", path_.string())};
    if (const auto replaced = has_lost_log ? replace_lost_log() : Result<>(); !replaced)
        return replaced.error();
    return count_beside_.write(commits_);
}

/// SQLite still has the old file open, and can copy its commits into the database.
Result<> JournalFile::replace_lost_log() {
    if (sqlite3_wal_checkpoint_v2(database_.get(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr,
                                  nullptr) != SQLITE_OK)
        return failure("write");
    log_inode_.reset();
    return attach();
}

bool JournalFile::prepare() {
    const auto prepared = [this](std::unique_ptr<Statement>& statement, const char* sql) {
        statement = std::make_unique<Statement>(database_.get(), sql);
        return statement->prepared();
    };
    // An update keeps the rowid, which gives the order in which the runs began.
    return prepared(put_run_,
                    "INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, "
                    "?13, ?14, ?15, ?16, ?17) "
                    "ON CONFLICT (sluid) DO UPDATE SET (job_id, state, nodes, since, message, "
                    "restart_count, submit_time, script_had_teardown, job, jobinfo, setup_raised, "
                    "failed_since, user, script_hash, setup_cause, leases) = "
                    "(?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17)") &&
           prepared(put_commits_, "UPDATE commits SET count = ?") &&
           prepared(erase_run_, "DELETE FROM runs WHERE sluid = ?") &&
           prepared(put_freed_, "REPLACE INTO freed VALUES (?, ?, ?)") &&
           prepared(erase_freed_, "DELETE FROM freed WHERE pool = ? AND number = ?") &&
           prepared(put_script_, "REPLACE INTO scripts VALUES (?, ?, ?, ?)");
}

bool JournalFile::write(const JournalChanges& changes) {
    const auto write_run = [&](const auto& change) {
        const std::string sluid = to_string(change.first);
        const std::optional<StoredRun>& run = change.second;
        if (!run)
            return erase_run_->run(sluid);
        const RunSummary& summary = run->summary;
        return put_run_->run(sluid, summary.job_id, to_string(summary.state), summary.nodes,
                             summary.since, summary.message, summary.restart_count,
                             summary.submit_time, run->script_had_teardown, Blob{packed_job(*run)},
                             Blob{run->jobinfo_frame}, summary.setup_raised, summary.failed_since,
                             summary.user, summary.script_hash, run->setup_cause,
                             run->leases.empty() ? std::string() : to_json(to_value(run->leases)));
    };
    const auto write_script = [&](const auto& change) {
        const StoredScript& script = change.second;
        return put_script_->run(change.first, script.path, Blob{script.text},
                                functions_text(script.facts));
    };
    const auto write_freed = [&](const auto& change) {
        const auto& [lease, turn] = change;
        return turn ? put_freed_->run(lease.pool, lease.number, *turn)
                    : erase_freed_->run(lease.pool, lease.number);
    };
    const auto write_pause = [&](const std::optional<Standstill>& pause) {
        return execute("DELETE FROM pause") &&
               (!pause || Statement(database_.get(), "INSERT INTO pause VALUES (?, ?)")
                              .run(pause->since, pause->reason));
    };
    return (!changes.pause || write_pause(changes.pause->to)) &&
           std::ranges::all_of(changes.runs, write_run) &&
           std::ranges::all_of(changes.freed, write_freed) &&
           std::ranges::all_of(changes.scripts, write_script);
}

bool JournalFile::execute(const char* statements) {
    return sqlite3_exec(database_.get(), statements, nullptr, nullptr, nullptr) == SQLITE_OK;
}

Error JournalFile::failure(std::string_view action) const {
    const int code = sqlite3_errcode(database_.get());
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return damage(sqlite3_errmsg(database_.get()));
    const bool has_errno = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
    const int cause = has_errno ? sqlite3_system_errno(database_.get()) : 0;
    return {formatted("cannot {} the journal {}: {}", action, path_.string(),
                      cause != 0 ? error_text(cause) : sqlite3_errmsg(database_.get()))};
}

Error JournalFile::damage(std::string_view cause) const {
    return {formatted(
        "the journal {0} is damaged ({1}); restore it, or move {0}* away to start without its runs",
        path_.string(), cause)};
}

} // namespace sluarun
