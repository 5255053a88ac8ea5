#include "runner/supervisor/switch/journal/journal_copy.hpp"

#include "runner/supervisor/switch/journal/commit_count.hpp"

#include <fcntl.h>

#include <vector>

namespace sluarun {
namespace {

namespace fs = std::filesystem;

bool is_locked(const fs::path& path) {
    const Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
    struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return file && ::fcntl(file.get(), F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

/// The database comes last: see below.
using Content = std::vector<std::pair<fs::path, std::string>>;

Result<Content> read_files(const fs::path& database) {
    Content content;
    for (const fs::path& path :
         {CommitCount::beside(database), fs::path(database.string() + "-wal"), database}) {
        const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
        auto bytes = file ? read_all(file.get()) : std::nullopt;
        if (!bytes && (path == database || errno != ENOENT))
            return system_error("take over the journal " + path.string());
        content.emplace_back(path, std::move(bytes).value_or(""));
    }
    return content;
}

/// The locked file goes last, so that after a crash in between all is done again.
Result<> replace_files(const Content& content) {
    for (const auto& [path, bytes] : content)
        if (const auto replaced = replace_file(path, bytes); !replaced)
            return replaced.error();
    return {};
}

} // namespace

Result<> replace_journal_if_locked(const fs::path& database) {
    if (!is_locked(database))
        return {};

    // Two readings that agree were not torn by a last commit.
    constexpr int most_readings = 10;
    Result<Content> earlier = read_files(database);
    for (int reading = 1; earlier && reading < most_readings; ++reading) {
        Result<Content> later = read_files(database);
        if (later && *later == *earlier)
            return replace_files(*later);
        earlier = std::move(later);
    }
    return earlier ? Error{"another program keeps writing to the journal " + database.string()}
                   : earlier.error();
}

} // namespace sluarun
