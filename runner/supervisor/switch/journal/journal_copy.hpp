// Gets a journal away from a supervisor that hangs with SQLite's lock on it.
#pragma once

#include "protocol/base/result.hpp"

#include <filesystem>

namespace sluarun {

/// Puts copies in place of the database and the files beside it. Should their holder wake, it
/// writes to files that nobody reads. The state-dir must be ours, so that it makes at most one more
/// commit.
Result<> replace_journal_if_locked(const std::filesystem::path& database);

} // namespace sluarun
