// The entry points of prep/sluarun. On a node it only watches the Prolog and Epilog.
#include "client/slurm/release.hpp"
#include "client/slurm/script_watch.hpp"
#include "client/slurm/term.hpp"

namespace sluarun::slurm {
namespace {

/// Has a Term whenever this slurmctld is in control. Slurm gives no notice when that changes.
class Plugin {
public:
    explicit Plugin(Site site) : site_(std::move(site)) {
        std::thread([this] { follow_control(); }).detach();
    }

    void use(const Slurmctld::Callbacks& callbacks) { site_.slurmctld.use(callbacks); }

    void job_starts(OpaqueJob* job) {
        const std::lock_guard lock(mutex_);
        if (!has_just_lost_control())
            term().job_starts(site_.slurmctld.notice_of(job).job_id);
    }

    bool job_ends(OpaqueJob* job) {
        const std::lock_guard lock(mutex_);
        return !has_just_lost_control() && term().job_ends(site_.slurmctld.notice_of(job));
    }

private:
    using Clock = std::chrono::steady_clock;

    /// Slurm's own threads may still make a call or two. A backup that has handed back waits five
    /// seconds before it looks for a reason to take over again.
    bool has_just_lost_control() const {
        return lost_control_ && Clock::now() - *lost_control_ < std::chrono::seconds(4);
    }

    /// A prolog or epilog shows that control has come, before slurmctld itself says so.
    Term& term() {
        if (!term_)
            term_ = std::make_unique<Term>(site_);
        return *term_;
    }

    [[noreturn]] void follow_control() {
        for (bool had_control = false;;) {
            std::unique_ptr<Term> ended; // Outlives the lock, since it waits for its threads.
            const bool has_control = site_.slurmctld.in_control();
            if (has_control != had_control) {
                const std::lock_guard lock(mutex_);
                if (has_control) {
                    term();
                } else {
                    ended = std::move(term_);
                    lost_control_ = Clock::now();
                }
            }
            had_control = has_control;
            if (!ended)
                std::this_thread::sleep_for(std::chrono::milliseconds(100));
        }
    }

    Site site_;
    std::mutex mutex_;
    std::unique_ptr<Term> term_;
    std::optional<Clock::time_point> lost_control_;
};

// Never destroyed, and the library is never unloaded: slurmctld exits without calling fini(), and
// a reconfigure calls it under the locks that our threads may be waiting for.
Plugin* plugin = nullptr;

} // namespace

#pragma GCC visibility push(default)
extern "C" {

extern const char plugin_name[] = "switch.lua through sluarun";
extern const char plugin_type[] = "prep/sluarun";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init() noexcept {
    const auto daemon = this_daemon();
    if (!daemon) {
        log(LogLevel::error, daemon.error().message);
        return SLURM_ERROR;
    }
    if (*daemon != Daemon::slurmctld) {
        watch_node_scripts();
    } else if (!plugin) {
        const SlurmConfig config = SlurmConfig::current();
        const auto slurmctld = Slurmctld::bind(config.defers_scheduling);
        if (!slurmctld) {
            log(LogLevel::error, slurmctld.error().message);
            return SLURM_ERROR;
        }
        // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): Slurm too aborts without memory.
        plugin = new Plugin({*slurmctld, config});
    }
    return SLURM_SUCCESS;
}

int fini() noexcept {
    return SLURM_SUCCESS;
}

int prep_p_register_callbacks(const Slurmctld::Callbacks* callbacks) noexcept {
    if (plugin)
        plugin->use(*callbacks);
    return SLURM_SUCCESS;
}

void prep_p_required(int call, bool* required) noexcept {
    constexpr int prolog_slurmctld = 3;
    constexpr int epilog_slurmctld = 4;
    *required = plugin && (call == prolog_slurmctld || call == epilog_slurmctld);
}

int prep_p_prolog_slurmctld(OpaqueJob* job, bool* async) noexcept {
    plugin->job_starts(job);
    *async = true;
    return SLURM_SUCCESS;
}

int prep_p_epilog_slurmctld(OpaqueJob* job, bool* async) noexcept {
    *async = plugin->job_ends(job);
    return SLURM_SUCCESS;
}

int prep_p_prolog(void*, void*) noexcept {
    check_watch();
    return SLURM_SUCCESS;
}

int prep_p_epilog(void*, void*) noexcept {
    check_watch();
    return SLURM_SUCCESS;
}

} // extern "C"
#pragma GCC visibility pop

} // namespace sluarun::slurm
