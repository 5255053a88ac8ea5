#include "runner/system/call_folder.hpp"

#include "protocol/base/text.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sluarun {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stem = "sluarun-scratch.";

fs::path temporary_folder() {
    std::error_code reported_on_use;
    const char* chosen = std::getenv("TMPDIR");
    return fs::absolute(chosen && *chosen ? chosen : "/tmp", reported_on_use);
}

fs::path folder_of(ChildId child) {
    return temporary_folder() / formatted("{}{:016x}", stem, child);
}

/// Nothing unless it is this user's, and still there once it is locked.
Descriptor lock_folder(const fs::path& folder, int how) {
    Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    const bool is_ours = opened && ::flock(opened.get(), how) == 0 &&
                         ::fstat(opened.get(), &status) == 0 && status.st_uid == ::geteuid() &&
                         status.st_nlink > 0;
    return is_ours ? std::move(opened) : Descriptor();
}

std::vector<fs::path> entries_of(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator next(folder, error); next != fs::directory_iterator();
         next.increment(error))
        entries.push_back(next->path());
    return entries;
}

void remove_whole(const fs::path& path) {
    std::error_code nobody_to_tell;
    fs::remove_all(path, nobody_to_tell);
}

} // namespace

Result<fs::path> CallFolder::path() {
    if (lock_)
        return path_;
    remove_stale_call_folders();
    path_ = folder_of(child_);
    // Until it is locked, another process may take it for a stale one.
    for (int tries = 0; !lock_; ++tries) {
        constexpr int most_tries = 10;
        if (tries == most_tries || ::mkdir(path_.c_str(), 0700) != 0)
            return system_error("make " + printable(path_.native()));
        lock_ = lock_folder(path_, LOCK_EX);
    }
    return path_;
}

void CallFolder::empty() const {
    if (lock_)
        std::ranges::for_each(entries_of(path_), remove_whole);
}

void CallFolder::remove() const {
    if (lock_)
        remove_whole(path_);
}

void remove_call_folder(ChildId child) {
    remove_whole(folder_of(child));
}

void remove_stale_call_folders() {
    for (const fs::path& entry : entries_of(temporary_folder()))
        if (entry.filename().native().starts_with(stem))
            if (const Descriptor lock = lock_folder(entry, LOCK_EX | LOCK_NB))
                remove_whole(entry);
}

} // namespace sluarun
