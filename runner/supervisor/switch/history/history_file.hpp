// The SQLite database of the closed runs. Everything here blocks.
//
// It is apart from the journal, which must stay small enough to be checked and copied at each
// start, and whose commits must not wait behind a search.
#pragma once

#include "protocol/base/limits.hpp"
#include "protocol/messages/messages.hpp"
#include "runner/supervisor/switch/journal/statement.hpp"

#include <filesystem>
#include <memory>
#include <span>

namespace sluarun {

/// A ClosedRun whose jobinfo is still packed.
struct HistoryEntry {
    ClosedRun run;
    std::string jobinfo_frame;
};

class HistoryFile {
public:
    /// The oldest runs make room beyond this. A usual one takes about 250 bytes.
    static constexpr std::int64_t usual_max_bytes = 512 * mebibyte;

    explicit HistoryFile(std::filesystem::path path, std::int64_t max_bytes = usual_max_bytes)
        : path_(std::move(path)), max_bytes_(max_bytes) {}

    // Each opens the file if need be. Runs that ended before `kept_since` count as gone.
    Result<> add(std::span<const HistoryEntry> entries, std::int64_t kept_since);
    Result<HistoryPage> find(const request::GetHistory& request, std::int64_t kept_since);

    void remove();

private:
    Result<> open();
    bool execute(const char* statements);
    std::int64_t number_from(const char* query);
    bool drop_old(std::int64_t kept_since, std::size_t added_bytes);
    Error failure(std::string_view action);

    std::filesystem::path path_;
    std::int64_t max_bytes_;
    std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> database_{nullptr, sqlite3_close_v2};
    std::optional<Statement> insert_;
    std::int64_t bytes_since_tidying_ = 0;
    std::int64_t tidied_at_ = 0; // The `kept_since` of that time.
};

} // namespace sluarun
