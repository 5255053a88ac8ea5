#include "runner/supervisor/switch/history/history_file.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace sluarun {
namespace {

// As for the journal, but only a power cut loses a commit, which then costs no sync.
constexpr const char* history_modes = R"(
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA journal_size_limit = 8388608;
    PRAGMA cache_size = -128;
)";

constexpr std::int64_t format_version = 1;

// A run that closes again after a restart replaces its earlier row.
constexpr const char* format = R"(
    BEGIN;
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY, sluid INTEGER NOT NULL, job_id INTEGER NOT NULL, user TEXT NOT NULL,
        nodes TEXT NOT NULL, since INTEGER NOT NULL, ended INTEGER NOT NULL, jobinfo BLOB NOT NULL,
        script_hash TEXT NOT NULL, setup TEXT NOT NULL, setup_cause TEXT NOT NULL,
        teardown TEXT NOT NULL, teardown_cause TEXT NOT NULL, UNIQUE (sluid, since));
    CREATE INDEX runs_by_job ON runs (job_id);
    PRAGMA user_version = 1;
    COMMIT;
)";

std::int64_t as_stored(Sluid sluid) {
    return static_cast<std::int64_t>(sluid);
}

RunSummary summary_from(const Statement& row) {
    return {.sluid = static_cast<Sluid>(*row.integer(1)),
            .job_id = static_cast<std::uint32_t>(*row.integer(2)),
            .nodes = row.bytes(4),
            .since = *row.integer(5),
            .user = row.bytes(3),
            .script_hash = row.bytes(8)};
}

} // namespace

Result<> HistoryFile::open() {
    int moved = 0;
    if (database_)
        sqlite3_file_control(database_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (database_ && moved == 0)
        return {};
    insert_.reset();
    database_.reset();
    // A jobinfo may hold a secret.
    if (!Descriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)))
        return system_error("open the history " + path_.string());
    const int opened =
        sqlite3_open_v2(path_.c_str(), std::out_ptr(database_), SQLITE_OPEN_READWRITE, nullptr);
    if (opened != SQLITE_OK || !execute(history_modes))
        return failure("open");
    const std::int64_t version = number_from("PRAGMA user_version");
    if (version > format_version) {
        database_.reset();
        return Error{formatted("the history {} is from a later release", path_.string())};
    }
    if ((version < format_version && !execute(format)) ||
        !insert_
             .emplace(database_.get(),
                      "REPLACE INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
             .prepared())
        return failure("open");
    return {};
}

Result<> HistoryFile::add(std::span<const HistoryEntry> entries, std::int64_t kept_since) {
    if (const auto opened = open(); !opened)
        return opened.error();
    const auto insert = [this](const HistoryEntry& entry) {
        const auto& [run, unpacked, ended, setup, teardown] = entry.run;
        return insert_->run(as_stored(run.sluid), run.job_id, run.user, run.nodes, run.since, ended,
                            Blob{entry.jobinfo_frame}, run.script_hash, setup.verdict, setup.cause,
                            teardown.verdict, teardown.cause);
    };
    std::size_t bytes = 0;
    for (const HistoryEntry& entry : entries)
        bytes += sizeof entry + entry.jobinfo_frame.size() + entry.run.summary.nodes.size();
    if (!execute("BEGIN") || !std::ranges::all_of(entries, insert) ||
        !drop_old(kept_since, bytes) || !execute("COMMIT"))
        return failure("write");
    return {};
}

/// Looks only now and then, since most commits are of one run.
bool HistoryFile::drop_old(std::int64_t kept_since, std::size_t added_bytes) {
    constexpr std::int64_t minute = 60'000;
    bytes_since_tidying_ += static_cast<std::int64_t>(added_bytes);
    if (bytes_since_tidying_ < max_bytes_ / 1000 && std::abs(kept_since - tidied_at_) < minute)
        return true;
    bytes_since_tidying_ = 0;
    tidied_at_ = kept_since;

    Statement expired(
        database_.get(),
        "DELETE FROM runs WHERE id IN (SELECT id FROM runs ORDER BY id LIMIT 1000) AND ended < ?");
    do {
        if (!expired.run(kept_since))
            return false;
    } while (sqlite3_changes(database_.get()) > 0);
    while (number_from("SELECT (page_count - freelist_count) * page_size "
                       "FROM pragma_page_count, pragma_freelist_count, pragma_page_size") >
           max_bytes_) {
        if (!execute("DELETE FROM runs WHERE id IN (SELECT id FROM runs ORDER BY id LIMIT 50)"))
            return false;
        if (sqlite3_changes(database_.get()) == 0)
            break;
    }
    return true;
}

Result<HistoryPage> HistoryFile::find(const request::GetHistory& request, std::int64_t kept_since) {
    if (const auto opened = open(); !opened)
        return opened.error();
    const RunFilter& filter = request.runs;
    const char* condition = filter.sluid ? "sluid = ?3" : filter.job_id ? "job_id = ?3" : "?3 = 0";
    Statement row(
        database_.get(),
        formatted("SELECT * FROM runs WHERE id < ?1 AND ended >= ?2 AND {} ORDER BY id DESC",
                  condition)
            .c_str());
    row.give(request.page == 0 ? INT64_MAX : static_cast<std::int64_t>(request.page), kept_since,
             filter.sluid ? as_stored(*filter.sluid) : std::int64_t{filter.job_id.value_or(0)});

    // A page ends in good time, so that a long search keeps no closed run waiting.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
    HistoryPage page;
    for (std::size_t bytes = 0; row.next_row();) {
        if (RunSummary summary = summary_from(row); filter.matches(summary)) {
            const std::string frame = row.bytes(7);
            bytes += sizeof(ClosedRun) + frame.size() + summary.nodes.size() +
                     row.bytes(10).size() + row.bytes(12).size();
            page.runs.push_back({std::move(summary),
                                 unpack_jobinfo_frame(frame).value_or({}),
                                 *row.integer(6),
                                 {row.bytes(9), row.bytes(10)},
                                 {row.bytes(11), row.bytes(12)}});
        }
        if (page.runs.size() >= request.most || bytes > mebibyte ||
            std::chrono::steady_clock::now() > deadline) {
            page.next_page = *row.integer(0);
            return page;
        }
    }
    if (!row.reached_end())
        return failure("read");
    return page;
}

void HistoryFile::remove() {
    insert_.reset();
    database_.reset();
    for (const char* ending : {"", "-wal"})
        ::unlink((path_.string() + ending).c_str());
}

bool HistoryFile::execute(const char* statements) {
    return sqlite3_exec(database_.get(), statements, nullptr, nullptr, nullptr) == SQLITE_OK;
}

std::int64_t HistoryFile::number_from(const char* query) {
    Statement row(database_.get(), query);
    return row.next_row() ? row.integer(0).value_or(0) : 0;
}

/// Closes the file, so that the next use starts afresh.
Error HistoryFile::failure(std::string_view action) {
    const int code = sqlite3_errcode(database_.get());
    Error error{formatted("cannot {} the history {}: {}", action, path_.string(),
                          sqlite3_errmsg(database_.get()))};
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        error.message += formatted("; move {}* away to start a new one", path_.string());
    insert_.reset();
    database_.reset();
    return error;
}

} // namespace sluarun
