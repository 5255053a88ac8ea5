// The number of a journal's last commit, in a small file beside it.
//
// SQLite takes a -wal file that is lost or damaged for one that a crash cut short, and opens
// without its commits. Only a count that is kept elsewhere can tell. It is written after each
// commit and not synced then: it may fall behind, but is never ahead of a journal that is whole.
#pragma once

#include "protocol/posix/io.hpp"

namespace sluarun {

class CommitCount {
public:
    static std::filesystem::path beside(const std::filesystem::path& journal) {
        return journal.string() + "-commits";
    }

    /// Creates the file if there is none.
    static Result<CommitCount> open(const std::filesystem::path& journal);

    /// Nothing if it holds no number.
    std::optional<std::int64_t> read() const;
    Result<> write(std::int64_t count) const;

    /// Makes sure that a power cut leaves some number.
    Result<> write_durably(std::int64_t count) const;

private:
    std::filesystem::path path_;
    Descriptor file_;
};

} // namespace sluarun
