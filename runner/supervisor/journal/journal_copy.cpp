#include "runner/supervisor/journal/journal_copy.hpp"

#include "runner/system/io.hpp"

#include <fcntl.h>

namespace sluarun {
namespace {

namespace fs = std::filesystem;

bool is_locked(const fs::path& path) {
    const Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
    struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return file && ::fcntl(file.get(), F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

struct Content {
    std::string database;
    std::string log;

    bool operator==(const Content&) const = default;
};

Result<Content> read_both(const fs::path& database, const fs::path& log) {
    Content content;
    for (const auto& [path, bytes] :
         {std::pair(database, &content.database), std::pair(log, &content.log)}) {
        const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
        if (auto read = file ? read_all(file.get()) : std::nullopt)
            *bytes = std::move(*read);
        else if (path != log || errno != ENOENT)
            return system_error("take over the journal " + path.string());
    }
    return content;
}

} // namespace

Result<> replace_journal_if_locked(const fs::path& database) {
    if (!is_locked(database))
        return {};
    const fs::path log = database.string() + "-wal";

    // Two readings that agree were not torn by a last commit.
    constexpr int most_readings = 10;
    Result<Content> earlier = read_both(database, log);
    for (int reading = 1; earlier && reading < most_readings; ++reading) {
        Result<Content> later = read_both(database, log);
        if (later && *later == *earlier) {
            // The locked file goes last, so that after a crash between the two all is done again.
            const Result<> replaced = replace_file(log, later->log);
            return replaced ? replace_file(database, later->database) : replaced;
        }
        earlier = std::move(later);
    }
    return earlier ? Error{"another program keeps writing to the journal " + database.string()}
                   : earlier.error();
}

} // namespace sluarun
