// The Slurm daemon that has loaded us: its log and its configuration.
#pragma once

#include "client/slurm/shared/site_settings.hpp"

#include <dlfcn.h>
#include <sys/types.h>

namespace sluarun::slurm {

void log(LogLevel level, std::string_view line);

inline void log_error(std::string_view line) {
    log(LogLevel::error, line);
}

enum class Daemon { slurmctld, slurmd, slurmstepd };

Result<Daemon> this_daemon();

/// A copy of what we use of slurm.conf.
struct SlurmConfig {
    std::filesystem::path folder;
    std::string cluster;
    uid_t slurm_user = 0;
    std::string state_save_location;
    std::string spool_pattern;
    std::string process_tracker;
    bool has_backup = false;
    bool defers_scheduling = false;

    /// Not while the daemon may be rereading the file.
    static SlurmConfig current();
};

SiteSettings site_settings(const SlurmConfig& config);

/// Null if the daemon has no such symbol. Linking to one that only some daemons have would keep
/// the others from loading us.
template <typename T>
T* daemon_symbol(const char* name) {
    return reinterpret_cast<T*>(::dlsym(RTLD_DEFAULT, name));
}

} // namespace sluarun::slurm
