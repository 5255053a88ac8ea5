#include "client/slurm/script_watch.hpp"

#include "client/slurm/daemon.hpp"
#include "client/slurm/this_node.hpp"
#include "protocol/text.hpp"

#include <atomic>
#include <sstream>

namespace sluarun::slurm {
namespace {

using RunScript = int(void* job, void* credential, bool is_epilog);

RunScript* run_script = nullptr;
std::atomic<bool> is_unproven = false;

int run_watched(void* job, void* credential, bool is_epilog) noexcept {
    is_unproven = false;
    const int status = run_script(job, credential, is_epilog);
    if (status != 0) // With the reasons that Slurm would give, which sites' alerts know.
        drain_this_node(is_epilog ? "Epilog error" : "Prolog error");
    return status;
}

/// From the first of `folders` that has the library, which then stays loaded.
template <typename T>
T* library_symbol(const std::string& folders, const char* library, int scope, const char* name) {
    std::istringstream list(folders);
    for (std::string folder; std::getline(list, folder, ':');)
        if (void* handle = ::dlopen(formatted("{}/{}", folder, library).c_str(), RTLD_LAZY | scope))
            return reinterpret_cast<T*>(::dlsym(handle, name));
    return nullptr;
}

} // namespace

void watch_node_scripts() {
    if (run_script)
        return;
    const SlurmConfig config = SlurmConfig::current();
    is_unproven = config.prep_plugins.find("script") < config.prep_plugins.find("sluarun");
    run_script = library_symbol<RunScript>(config.plugin_folders, "prep_script.so", RTLD_LOCAL,
                                           "slurmd_script");
    if (!run_script)
        return;
    if (auto* target = library_symbol<RunScript*>(config.plugin_folders, "relay_sluarun.so",
                                                  RTLD_GLOBAL, "sluarun_relay_target"))
        *target = run_watched;
}

void check_watch() {
    if (is_unproven.exchange(false))
        log(LogLevel::error, "a Prolog or Epilog that fails while this node is held will not drain "
                             "it: relay_sluarun.so is not in PluginDir, or Slurm's prep_script.so "
                             "was linked with -Bsymbolic or -z now");
}

} // namespace sluarun::slurm
