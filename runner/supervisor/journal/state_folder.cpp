#include "runner/supervisor/journal/state_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sluarun {
namespace {

namespace fs = std::filesystem;

/// An empty descriptor if another process holds the lock.
Result<Descriptor> try_lock(const fs::path& path) {
    Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (file && ::flock(file.get(), LOCK_EX | LOCK_NB) == 0)
        return file;
    if (file && errno == EWOULDBLOCK)
        return Descriptor();
    return system_error("lock " + path.string());
}

} // namespace

Result<std::optional<StateFolder>> StateFolder::claim(const fs::path& path) {
    StateFolder folder;
    folder.path_ = (path / "").parent_path();
    std::error_code reported_below;
    fs::create_directories(folder.path_.parent_path(), reported_below);
    if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST)
        return system_error("create the state-dir " + path.string());
    auto lock = try_lock(path / "supervisor.lock");
    if (!lock)
        return lock.error();
    if (!*lock)
        return std::nullopt;
    folder.claim_ = std::move(*lock);
    return folder;
}

Result<Descriptor> StateFolder::take_calls_lock(bool force) const {
    const fs::path path = path_ / "calls.lock";
    if (force)
        ::unlink(path.c_str());
    return try_lock(path);
}

} // namespace sluarun
