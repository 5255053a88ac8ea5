// One prepared SQLite statement.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sluarun {

/// Bytes that need not be text.
struct Blob {
    std::string_view bytes;
};

class Statement {
public:
    Statement(sqlite3* database, const char* sql) {
        sqlite3_prepare_v2(database, sql, -1, &statement_, nullptr);
    }
    ~Statement() { sqlite3_finalize(statement_); }
    Statement(const Statement&) = delete;

    bool prepared() const { return statement_ != nullptr; }

    /// The values must outlive the rows that follow.
    template <typename... Values>
    bool give(const Values&... values) {
        int index = 0;
        return ((bind(++index, values) == SQLITE_OK) && ...);
    }

    template <typename... Values>
    bool run(const Values&... values) {
        const bool done = give(values...) && sqlite3_step(statement_) == SQLITE_DONE;
        sqlite3_reset(statement_);
        return done;
    }

    bool next_row() { return (last_step_ = sqlite3_step(statement_)) == SQLITE_ROW; }
    bool reached_end() const { return last_step_ == SQLITE_DONE; }

    std::optional<std::int64_t> integer(int column) const {
        if (sqlite3_column_type(statement_, column) == SQLITE_NULL)
            return std::nullopt;
        return sqlite3_column_int64(statement_, column);
    }

    std::string bytes(int column) const {
        const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
        return {data, data + sqlite3_column_bytes(statement_, column)};
    }

private:
    // The values outlive the step, so SQLite need not copy them: that is the null destructor.
    int bind(int index, std::string_view text) {
        return sqlite3_bind_text64(statement_, index, text.data(), text.size(), nullptr,
                                   SQLITE_UTF8);
    }
    int bind(int index, Blob blob) {
        return sqlite3_bind_blob64(statement_, index, blob.bytes.data(), blob.bytes.size(),
                                   nullptr);
    }
    int bind(int index, std::optional<std::int64_t> number) {
        return number ? sqlite3_bind_int64(statement_, index, *number)
                      : sqlite3_bind_null(statement_, index);
    }

    sqlite3_stmt* statement_ = nullptr;
    int last_step_ = SQLITE_OK;
};

} // namespace sluarun
