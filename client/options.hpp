// What a host tells the client when it opens it.
#pragma once

#include "protocol/calls/invocation.hpp"
#include "protocol/kinds/switch/reconcile.hpp"
#include "protocol/kinds/switch/run.hpp"
#include "protocol/settings/settings.hpp"

#include <functional>

namespace sluarun {

/// How the client reaches its host. Each is optional. All but the first two are callbacks: see
/// client.hpp.
struct HostHooks {
    /// Gets the client's own lines, and a private supervisor's unless `log-file` is set. Each is
    /// one printable line. It has a thread to itself, so that a stalled log delays no callback.
    std::function<void(LogLevel, std::string_view line)> log;

    /// Every job that the controller knows, or nothing if they could not be fetched. With this
    /// hook the supervisor reconciles every `reconcile-interval`. It too has a thread to itself.
    std::function<std::optional<std::vector<ListedJob>>()> list_jobs;

    /// After each inventory: the nodes, if any, that it has called bad for `orphan-grace`.
    std::function<void(const std::vector<BadNode>&)> bad_nodes;

    /// After each handshake: all open runs. The two hooks below then tell what changes, whoever
    /// asked for the change. A setup of this client's is not announced until it has ended.
    std::function<void(const std::vector<RunSummary>&)> runs_known;
    std::function<void(const RunSummary&)> run_changed;
    std::function<void(Sluid, std::uint32_t job_id)> run_closed;

    /// The connection has ended, or could not be made. Unless `passing`, trying again is unlikely
    /// to help until an admin has acted.
    std::function<void(const std::string& cause, bool passing)> supervisor_lost;

    /// A completion was told `block_nodes` before the script's wish was known, and the script
    /// does not block after all; or during a setup that has raised an error. Its callback is still
    /// to come.
    std::function<void(std::uint32_t job_id)> release_nodes;

    /// A setup or teardown of this client's waits out trouble, or does so for another reason now.
    std::function<void(std::uint32_t job_id, const CallWait&)> call_waits;
};

struct ClientOptions {
    /// With `socket`, the client connects to that service, and uses only `jobs`, `partitions`,
    /// `queue-timeout`, `drain-on-failure` and `log-level` itself. Without, it starts a private
    /// supervisor with all of them.
    Settings settings;
    HostContext context;
    HostHooks hooks;

    /// Off, nothing is known locally: `complete_job` always calls back, and the run hooks are
    /// never called. For short-lived hosts, which need not be sent every open run.
    bool mirror_runs = true;

    // For a private supervisor, and so for the script. Unset, they are the host's.
    std::optional<std::vector<std::string>> environment; // NAME=value
    std::filesystem::path directory;

    /// The private supervisor leaves the host's process tree, for a host whose descendants get
    /// signalled. It still ends with its host, but cannot be killed if it hangs. It is not
    /// replaced if it ends: `wait_until_connected` then fails, and the host opens a new client.
    bool detached = false;

    /// For hosts that take turns with one `state-dir`, any of which may hang.
    enum class Sharing {
        none,
        waits,     // The private supervisor ends at once if another takes the state-dir over.
        takes_over // The same, and until it has first connected it takes the state-dir over itself.
    };
    Sharing sharing = Sharing::none;

    /// The `state_dir` of the host's last client. If that is not this one's, its open runs are
    /// carried over, and there is no connection until they are.
    std::filesystem::path earlier_state_dir;

    /// A file in which a private supervisor without a `state-dir` keeps the last good script.
    std::filesystem::path last_good_script;

    /// Where sluarun-supervisor is. Unset, it is looked for from the location of this code.
    std::filesystem::path program_folder;
};

} // namespace sluarun
