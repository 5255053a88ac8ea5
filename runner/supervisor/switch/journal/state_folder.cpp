#include "runner/supervisor/switch/journal/state_folder.hpp"

#include "protocol/settings/settings.hpp"
#include "runner/supervisor/switch/journal/journal_copy.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

namespace sluarun {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* claim_file = "supervisor.lock";

// Longer than a controller that hands back in good order needs.
constexpr Duration time_to_let_go = 3s;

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
    auto lock = try_lock(path / claim_file);
    if (!lock)
        return lock.error();
    if (!*lock)
        return std::nullopt;
    folder.claim_ = std::move(*lock);
    return folder;
}

Result<std::optional<StateFolder>> StateFolder::take_over(const fs::path& path) {
    const auto deadline = std::chrono::steady_clock::now() + time_to_let_go;
    auto folder = claim(path);
    while (folder && !*folder && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(20ms);
        folder = claim(path);
    }
    if (folder && !*folder) {
        ::unlink((path / claim_file).c_str());
        ::unlink(listening_socket({.state_dir = path}).c_str());
        folder = claim(path);
    }
    if (folder && *folder)
        if (const auto replaced = replace_journal_if_locked(journal_in(path)); !replaced)
            return replaced.error();
    return folder;
}

bool StateFolder::was_taken_over() const {
    // Opening, unlike stat, makes NFS look for a newer file.
    const Descriptor named(::open((path_ / claim_file).c_str(), O_RDONLY | O_CLOEXEC));
    if (!named)
        return errno == ENOENT;
    struct stat theirs{};
    struct stat ours{};
    if (::fstat(claim_.get(), &ours) != 0)
        return errno == ESTALE;
    return ::fstat(named.get(), &theirs) == 0 && theirs.st_ino != ours.st_ino;
}

Result<Descriptor> StateFolder::take_calls_lock(bool force) const {
    const fs::path path = path_ / "calls.lock";
    if (force)
        ::unlink(path.c_str());
    return try_lock(path);
}

} // namespace sluarun
