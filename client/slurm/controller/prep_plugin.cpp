// The entry points of prep/sluarun. Nodes load it too; there it does nothing.
#include "client/slurm/controller/plugin_version.hpp"
#include "client/slurm/controller/prep_calls.hpp"
#include "client/slurm/shared/release.hpp"

namespace sluarun::slurm {
namespace {

// Never destroyed, and the library is never unloaded: slurmctld exits without calling fini(), and
// a reconfigure calls it under the locks that our threads may be waiting for.
PrepCalls* calls = nullptr;

Result<> load() {
    const auto daemon = this_daemon();
    if (!daemon)
        return daemon.error();
    if (*daemon != Daemon::slurmctld || calls)
        return {};
    const SlurmConfig config = SlurmConfig::current();
    auto slurmctld = Slurmctld::bind(config.defers_scheduling);
    if (!slurmctld)
        return slurmctld.error();
    calls = new PrepCalls(std::move(*slurmctld), config);
    return {};
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

extern const char plugin_name[] = "switch.lua through sluarun";
extern const char plugin_type[] = "prep/sluarun";
extern const std::uint32_t plugin_version = version_to_claim(SLURM_VERSION_NUMBER);

// NOLINTNEXTLINE(bugprone-exception-escape): Slurm too aborts without memory or threads.
int init() noexcept {
    const Result<> loaded = load();
    if (!loaded)
        log(LogLevel::error, "refusing to load: " + loaded.error().message);
    return loaded ? SLURM_SUCCESS : SLURM_ERROR;
}

int fini() noexcept {
    return SLURM_SUCCESS;
}

int prep_p_register_callbacks(const void*) noexcept {
    return SLURM_SUCCESS;
}

void prep_p_required(int call, bool* required) noexcept {
    constexpr int prolog_slurmctld = 3;
    constexpr int epilog_slurmctld = 4;
    *required = calls && (call == prolog_slurmctld || call == epilog_slurmctld);
}

int prep_p_prolog_slurmctld(OpaqueJob* job, bool* async) noexcept {
    *async = calls->prolog(job);
    return SLURM_SUCCESS;
}

int prep_p_epilog_slurmctld(OpaqueJob* job, bool* async) noexcept {
    *async = calls->epilog(job);
    return SLURM_SUCCESS;
}

int prep_p_prolog(void*, void*) noexcept {
    return SLURM_SUCCESS;
}

int prep_p_epilog(void*, void*) noexcept {
    return SLURM_SUCCESS;
}

} // extern "C"
#pragma GCC visibility pop

} // namespace sluarun::slurm
