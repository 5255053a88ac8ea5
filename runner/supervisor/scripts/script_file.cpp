#include "runner/supervisor/scripts/script_file.hpp"

#include "protocol/base/duration.hpp"
#include "protocol/base/limits.hpp"
#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sluarun {
namespace {

namespace fs = std::filesystem;

/// A second edit within one tick of the file system's clock leaves the same stamp, so a stamp is
/// trusted only once it is older than a tick.
bool has_settled(const timespec& changed) {
    using namespace std::chrono;
    const Duration tick = changed.tv_nsec == 0 ? Duration(2s) : Duration(50ms);
    const Duration stamp = seconds(changed.tv_sec) + nanoseconds(changed.tv_nsec);
    return abs(system_clock::now().time_since_epoch() - stamp) > tick;
}

/// The folder's owner is trusted: that is how SlurmUser owns a script that root runs.
std::optional<std::string_view> exposure(const fs::path& path, const struct stat& file) {
    std::error_code ignored;
    struct stat folder{};
    ::stat(fs::canonical(path, ignored).parent_path().c_str(), &folder);
    if ((file.st_mode & (S_IWGRP | S_IWOTH)) != 0)
        return "other users can write it (mend with chmod go-w)";
    if (file.st_uid != 0 && file.st_uid != ::geteuid() && file.st_uid != folder.st_uid)
        return "another user owns it, and so can write it (mend with chown)";
    if ((folder.st_mode & S_IWOTH) != 0 && (folder.st_mode & S_ISVTX) == 0)
        return "other users can write its folder (mend with chmod o-w)";
    return std::nullopt;
}

} // namespace

Result<std::optional<std::string>> ScriptFile::read_if_changed(bool guarded) {
    const auto refusal = [&](std::string_view cause) {
        return Error{formatted("refusing the script {}: {}", printable(path_.string()), cause)};
    };
    const std::optional<Stamp> known = std::exchange(settled_, std::nullopt);

    // Opening, unlike stat, makes NFS look for a newer version.
    const Descriptor file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    const bool examined = file ? ::fstat(file.get(), &status) == 0
                               : errno == EMFILE && known && ::stat(path_.c_str(), &status) == 0;
    const Stamp stamp{status.st_dev, status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    if (examined && stamp == known) {
        settled_ = known;
        return std::nullopt;
    }
    if (!file || !examined)
        return system_error("read the script " + path_.string());
    if (!S_ISREG(status.st_mode))
        return refusal("it is not a regular file");
    if (const auto cause = guarded ? exposure(path_, status) : std::nullopt)
        return refusal(*cause);

    const bool settled = has_settled(status.st_ctim);
    const bool too_large = std::cmp_greater(status.st_size, max_script_bytes);
    std::optional<std::string> text = too_large ? "" : read_all(file.get(), max_script_bytes);
    if (!text)
        return system_error("read the script " + path_.string());
    if (too_large || text->size() > max_script_bytes)
        return refusal(formatted("it is over the limit of {} MiB", max_script_bytes / mebibyte));
    if (settled)
        settled_ = stamp;
    return text;
}

} // namespace sluarun
