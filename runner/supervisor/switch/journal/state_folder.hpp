// The state-dir: one supervisor's at a time, and not until the last one's programs have ended.
#pragma once

#include "protocol/posix/io.hpp"

#include <filesystem>

namespace sluarun {

class StateFolder {
public:
    /// Creates the folder if need be. Nothing if another supervisor has it.
    static Result<std::optional<StateFolder>> claim(const std::filesystem::path& path);

    /// As `claim`, but another supervisor has only a moment to let go. It may hang, or have died
    /// with its locks, so the files that it has locked are then replaced and it keeps the old ones.
    static Result<std::optional<StateFolder>> take_over(const std::filesystem::path& path);

    /// What was committed before this says no is in the journal that the next owner gets.
    bool was_taken_over() const;

    static std::filesystem::path journal_in(const std::filesystem::path& folder) {
        return folder / "journal.db";
    }

    /// The lock that every call's programs inherit, or an empty descriptor while programs of an
    /// earlier supervisor still hold it. With `force` they are left with a lock of their own.
    Result<Descriptor> take_calls_lock(bool force) const;

private:
    std::filesystem::path path_;
    Descriptor claim_;
};

} // namespace sluarun
