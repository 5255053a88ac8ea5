// The C++ API: a host's connection to a supervisor.
//
// Any thread may call any member. Those that take a callback never block and never call it from
// inside; it comes exactly once, on a thread of the client's, where it may block or call the
// client. Callbacks come one at a time, in the order in which the supervisor spoke, but not
// always on the same thread.
#pragma once

#include "client/options.hpp"
#include "protocol/calls/call.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "protocol/kinds/switch/history.hpp"
#include "protocol/messages/status.hpp"

#include <functional>
#include <memory>

namespace sluarun {

/// Names an accepted request, so that it can be cancelled.
enum class Ticket : std::uint64_t { none = 0 };

/// What the host did with a setup's result.
enum class Disposition {
    kept, // The job has it, and will be completed.
    done, // Nothing more is wanted for now.
    undo, // It came too late: tear it down, unless a later start has it too.
};

enum class CompletionMode {
    sync,        // Nothing to wait for; there is no callback.
    async,       // A callback follows; the nodes may go to other jobs meanwhile.
    block_nodes, // A callback follows; hold the nodes until then.
};

struct Completion {
    CompletionMode mode = CompletionMode::sync;
    Ticket ticket = Ticket::none;
};

using StartCallback = std::function<Disposition(const StartResult&)>;
using CompleteCallback = std::function<void(const CompleteResult&)>;
using CallCallback = std::function<void(const Outcome&)>;

/// Sees each call that a request leads to, as it happens. A slow watcher slows the script's
/// output, but not its deadline.
using Watcher = std::function<void(const Progress&)>;

/// Enough of a record for `complete_job` to find that run.
JobRecord job_naming(std::uint32_t job_id, Sluid sluid);

class ClientCore;

class Client {
public:
    /// Returns at once; connecting goes on in the background, and again after every loss.
    static Result<std::unique_ptr<Client>> open(ClientOptions options);

    /// The same, followed by `wait_until_connected`.
    static Result<std::unique_ptr<Client>> open_connected(ClientOptions options);

    /// Answers whatever is outstanding as cancelled, and stops a private supervisor, in bounded
    /// time. A service carries on with its runs, and tears down a setup that it had begun unless
    /// a repeated start joins that. No callback runs after this returns. Not for use
    /// in a callback.
    ~Client();

    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;

    /// Sets the job up. One that `jobs` or `partitions` leaves out gets Ticket::none and no
    /// callback.
    Ticket start_job(JobRecord job, StartCallback done, Watcher watcher = {});

    /// Tears down the run named by the job's sluid or, without one, by its id. Fields that `job`
    /// lacks are as the setup saw them. Even after `sync` the supervisor is told.
    Completion complete_job(JobRecord job, CompleteCallback done, Watcher watcher = {});

    /// As `complete_job`, but only for a run whose teardown has failed or waits for a retry.
    Ticket retry(const RunSummary& run, CompleteCallback done, Watcher watcher = {});

    /// As `complete_job`, for what was set up outside the life of any run. `job` has its sluid.
    Ticket tear_down(JobRecord job, Jobinfo jobinfo, CompleteCallback done, Watcher watcher = {});

    /// Calls one function, outside the life of any run.
    Ticket call(Call call, CallCallback done, Watcher watcher = {});

    ResidentId new_resident();

    /// Ends the resident's child once its calls are done, unless a call with `ends_resident` did.
    void end_resident(ResidentId resident);

    /// Stops the request, wherever it is. Its callback still comes, and says how far it got.
    void cancel(Ticket ticket);

    /// Cancels every outstanding request.
    void flush();

    /// Makes `done` a callback, after `delay`, unless the client is closed first.
    void after(Duration delay, std::function<void()> done);

    /// All that is wrong in the host now. `sluarun status` shows it while this client is connected.
    void report_faults(const std::vector<std::string>& faults);

    // What the client knows without asking.

    const Settings& settings() const;

    /// Of the version of the `script` setting that is serving; nothing until one has been loaded.
    std::optional<ScriptFacts> script_facts() const;

    /// Where the supervisor keeps its journal; empty if it has none, or has not been heard from.
    std::filesystem::path state_dir() const;

    /// What `complete_job` would answer now for a job with this id and a network. A host may count
    /// the job as `in_setup` for longer than the client does.
    CompletionMode completion_mode(std::uint32_t job_id, bool in_setup = false) const;

    // The rest block until they have their answer. They too may be used in a callback.

    /// Waits for the first attempt to reach the supervisor, and says why if it failed.
    Result<> wait_until_connected();

    Outcome call_and_wait(Call call);

    /// Loads the script in a child and asks its questions.
    Result<Inspection> inspect(InspectionTarget target, Watcher watcher = {});

    /// As `script_facts`, once any edit has been judged; or why no version serves.
    Result<ScriptFacts> serving_script();

    /// With the open runs that `runs` picks. Without it none is listed, and they cost nothing.
    Result<Status> status(const std::optional<RunFilter>& runs = RunFilter());

    /// The closed runs that `runs` picks, newest first.
    Result<std::vector<ClosedRun>> history(const RunFilter& runs, std::uint32_t most);

    /// Setups and teardowns wait until `resume`, even across restarts.
    Result<> pause(std::string reason);
    Result<> resume();

    /// Has the supervisor read its sluarun.conf again, and reopen its log.
    Result<ReloadReport> reload();

    /// Drops a run without tearing it down. Refused while one of its calls is running, and
    /// without `force` while it is up.
    Result<> forget(Sluid sluid, bool force = false);

    /// Without `jobs`, the supervisor asks its host for them. With `apply`, it answers once the
    /// orphans' teardowns have ended.
    Result<ReconcileReport> reconcile(std::optional<JobList> jobs, bool apply);

    /// A new name for a run.
    Sluid make_sluid();

private:
    explicit Client(std::unique_ptr<ClientCore> core);

    std::unique_ptr<ClientCore> core_;
};

} // namespace sluarun
