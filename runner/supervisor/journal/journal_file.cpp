#include "runner/supervisor/journal/journal_file.hpp"

#include "protocol/json.hpp"
#include "protocol/text.hpp"
#include "runner/supervisor/journal/statement.hpp"
#include "runner/system/io.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace sluarun {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t application_id = 0x534c5541; // "SLUA"

// Every later release must open this format, unchanged or through a tested migration.
constexpr std::int64_t schema_version = 1;
constexpr std::string_view schema = R"(
    CREATE TABLE runs (
        sluid TEXT PRIMARY KEY, job_id INTEGER NOT NULL, state TEXT NOT NULL, nodes TEXT NOT NULL,
        since INTEGER NOT NULL, message TEXT NOT NULL, restart_count INTEGER, submit_time INTEGER,
        script_had_teardown INTEGER NOT NULL, job BLOB NOT NULL, jobinfo BLOB NOT NULL);
    CREATE TABLE scripts (
        role TEXT PRIMARY KEY, path TEXT NOT NULL, text BLOB NOT NULL, functions TEXT NOT NULL);
)";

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
    if (!sluid || !state)
        return std::nullopt;
    const auto job_id = static_cast<std::uint32_t>(row.integer(1).value_or(0));
    return StoredRun{{*sluid, job_id, *state, row.bytes(3), row.integer(4).value_or(0),
                      row.bytes(5), row.integer(6), row.integer(7)},
                     row.integer(8) != 0,
                     row.bytes(9),
                     row.bytes(10)};
}

} // namespace

JournalFile::JournalFile() = default;
JournalFile::~JournalFile() = default;

void JournalFile::Closer::operator()(sqlite3* database) const {
    sqlite3_close(database);
}

/// Built aside and then renamed, so that an empty or schemaless journal can only mean damage.
Result<> JournalFile::create(const fs::path& path) {
    const std::string draft = path.string() + ".new";
    if (!Descriptor(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)))
        return system_error("create the journal " + path.string());
    const std::string statements = formatted(
        "PRAGMA journal_mode = MEMORY; BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {};"
        "{} COMMIT;",
        application_id, schema_version, schema);
    if (JournalFile file; !file.connect(draft) || !file.execute(statements.c_str()))
        return file.failure("create");
    const Descriptor folder(::open(path.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
    if (::rename(draft.c_str(), path.c_str()) != 0 || ::fsync(folder.get()) != 0)
        return system_error("create the journal " + path.string());
    return {};
}

Result<std::unique_ptr<JournalFile>> JournalFile::open(const fs::path& path) {
    std::unique_ptr<JournalFile> file(new JournalFile);
    file->path_ = path;
    std::error_code missing;
    if (fs::file_size(path, missing) == 0)
        return file->damage("it is empty");
    if (missing == std::errc::no_such_file_or_directory) {
        if (fs::exists(path.string() + "-wal", missing))
            return file->damage("it is missing, but its -wal file is there");
        if (const auto created = create(path); !created)
            return created.error();
    }
    if (!file->connect(path) || !file->execute("PRAGMA locking_mode = EXCLUSIVE"))
        return file->failure("open");
    // SQLite settles for reading a file that it may not write, and would never ask again.
    if (sqlite3_db_readonly(file->database_.get(), "main") != 0)
        return Error{formatted("cannot open the journal {}: it is read-only", path.string())};
    if (const auto checked = file->check(); !checked)
        return checked.error();
    if (!file->execute(modes) || !file->prepare())
        return file->failure("open");
    return file;
}

bool JournalFile::connect(const fs::path& path) {
    path_ = path;
    sqlite3* database = nullptr;
    const int opened = sqlite3_open_v2(path.c_str(), &database, SQLITE_OPEN_READWRITE, nullptr);
    database_.reset(database);
    return opened == SQLITE_OK;
}

Result<> JournalFile::check() {
    Statement row(database_.get(),
                  "SELECT * FROM pragma_application_id, pragma_user_version, pragma_quick_check");
    if (!row.next_row())
        return failure("open");
    if (row.integer(0) != application_id)
        return damage("it is not a journal of sluarun's");
    if (row.integer(1) != schema_version)
        return Error{formatted("the journal {} has format version {}, and this release reads "
                               "version {}: use the release that wrote it, or a later one",
                               path_.string(), row.integer(1).value_or(0), schema_version)};
    if (row.bytes(2) != "ok")
        return damage(printable(row.bytes(2)));
    return {};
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
    if (!scripts.reached_end())
        return failure("read");
    return content;
}

Result<> JournalFile::commit(const JournalChanges& changes) {
    if (!execute("BEGIN") || !write(changes) || !execute("COMMIT")) {
        const Error error = failure("write");
        execute("ROLLBACK");
        return error;
    }
    // In WAL mode SQLite goes on writing to a file that the next supervisor would not find.
    int moved = 0;
    sqlite3_file_control(database_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved != 0)
        return Error{
            formatted("cannot write the journal {}: it has been moved or deleted", path_.string())};
    return {};
}

Result<> JournalFile::probe() {
    if (!execute(formatted("PRAGMA user_version = {}", schema_version).c_str()))
        return failure("write");
    return {};
}

bool JournalFile::prepare() {
    const auto prepared = [this](std::unique_ptr<Statement>& statement, const char* sql) {
        statement = std::make_unique<Statement>(database_.get(), sql);
        return statement->prepared();
    };
    // An update keeps the rowid, which gives the order in which the runs began.
    return prepared(put_run_,
                    "INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) "
                    "ON CONFLICT (sluid) DO UPDATE SET (job_id, state, nodes, since, message, "
                    "restart_count, submit_time, script_had_teardown, job, jobinfo) = "
                    "(?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)") &&
           prepared(erase_run_, "DELETE FROM runs WHERE sluid = ?") &&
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
                             Blob{run->jobinfo_frame});
    };
    const auto write_script = [&](const auto& change) {
        const StoredScript& script = change.second;
        return put_script_->run(change.first, script.path, Blob{script.text},
                                functions_text(script.facts));
    };
    return std::ranges::all_of(changes.runs, write_run) &&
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
    return {formatted("the journal {} is damaged ({}); restore it, or move it and its -wal file "
                      "away to start without its runs",
                      path_.string(), cause)};
}

} // namespace sluarun
