// What a client and a supervisor say to each other. Any change here needs a new protocol_version.
#pragma once

#include "protocol/invocation.hpp"
#include "protocol/output.hpp"
#include "protocol/reconcile.hpp"
#include "protocol/status.hpp"

namespace sluarun {

inline constexpr std::uint32_t protocol_version = 3;

/// Chosen by the client, and repeated in everything that the supervisor says about the request.
using RequestId = std::uint64_t;

/// When a host made a request, on the steady clock, which client and supervisor share. It orders
/// requests and starts their deadlines, however long each was under way.
using RequestTime = Duration;

/// Chosen by the client: calls that share one run in order in one child, and keep its globals.
enum class ResidentId : std::uint64_t { none = 0 };

/// One call outside the life of a run.
struct Call {
    Invocation invocation;
    std::string script; // Its path; empty for the `script` setting.
    ResidentId resident = ResidentId::none;
    bool ends_resident = false; // The child ends with this call, before it is answered.
    bool urgent = false;        // It undoes something, so it queues with the teardowns.

    // For the log.
    std::uint32_t job_id = 0;
    Sluid sluid = Sluid::none;

    /// If the resident's child has gone, the call ends as `not_run` with `resident_has_gone`. An
    /// edit of the script still gives it a new child.
    bool needs_state = false;
};

inline constexpr std::string_view resident_has_gone = "not run: its Lua state has gone";

struct CallStarted {
    std::string function;
    std::uint32_t attempt = 1;
};

struct CallEnded {
    std::string function;
    std::uint32_t attempt = 1;
    Outcome outcome;
    std::optional<Duration> retry_in; // Set if the supervisor will call the function again.
};

/// What a client sees of each call that a watched request leads to, in this order.
using Progress = std::variant<CallStarted, OutputRecord, CallEnded>;

struct StartResult {
    Sluid sluid = Sluid::none;
    int code = 0; // slurm_success or slurm_error.
    Jobinfo jobinfo;
    bool teardown_needed = false;
    Ending ending = Ending::not_run;
    std::string message; // The cause of a failure, on one line.

    /// Slurm needs no teardown after a Lua error, but the run gets one: see RunSummary.
    bool has_raised() const { return ending == Ending::error && !teardown_needed; }

    /// Whether the run is still open.
    bool is_owed_teardown() const {
        return teardown_needed || has_raised() || (code == 0 && jobinfo);
    }
};

struct CompleteResult {
    Sluid sluid = Sluid::none;
    int code = 0;        // slurm_success, slurm_eagain or slurm_error.
    bool drain = false;  // It failed, and `drain-on-failure` is on.
    std::string nodes;   // As the setup saw them.
    std::string message; // The cause of a failure, or why a success tore nothing down.
};

/// The script file as it is on disk now.
struct Inspection {
    Outcome outcome; // `returned` if it loaded and its questions were answered.
    ScriptFacts facts;
    std::string problem; // Why it could not replace a good script; empty if it could.
};

// The first message each way. Its layout never changes, so any two releases can tell that they
// differ.
struct Version {
    std::uint32_t number = protocol_version;
};

namespace request {

struct Hello {
    bool mirrors_runs = false;
    bool supplies_jobs = false;
    HostContext context;           // Heeded only from the host of a private supervisor.
    std::string earlier_state_dir; // Its open runs are carried over, or the client is refused.
};
struct StartJob {
    JobRecord job;
    Sluid spare_sluid = Sluid::none; // The run's name if the job has none.
};
struct CompleteJob {
    JobRecord job;
    std::optional<bool> held;  // Whether the host holds the nodes; unset, the script decides.
    bool only_if_owed = false; // An admin's retry, which must not end a run that is up.
};
/// The host does not have this start's run: the client told it that the start failed, or it has
/// answered with `undo`. The run is torn down unless another start has it; for `undo`, a later one.
struct Withdraw {
    std::uint32_t job_id = 0;
    Sluid sluid = Sluid::none; // The run's name, if that start opened it.
    RequestTime start_made_at{};
    bool at_once =
        false; // For `undo`. Otherwise the host first gets a moment to end the job or start again.
};
struct Inspect {
    std::string script;
    ScriptKind kind = ScriptKind::switch_script;
};
struct GetStatus {
    std::uint64_t page = 0;
};
struct Forget {
    Sluid sluid = Sluid::none;
    bool force = false;
};
struct Reconcile {
    std::optional<JobList> jobs; // Unset, the host is asked.
    bool apply = false;
};
struct Cancel {};
struct EndResident {
    ResidentId resident = ResidentId::none;
};
/// A run that the previous supervisor, which kept no journal, took with it.
struct Adopt {
    JobRecord job;
    Jobinfo jobinfo;
    RunState state = RunState::up;
    bool setup_raised = false;
    bool script_had_teardown = false;
};
struct Jobs {
    std::optional<JobList> list; // Unset if it could not be fetched.
};
struct Ping {};
struct GetFacts {};

} // namespace request

struct Request {
    using Body =
        std::variant<request::Hello, request::StartJob, request::CompleteJob, Call,
                     request::Inspect, request::GetStatus, request::Forget, request::Reconcile,
                     request::Cancel, request::EndResident, request::Adopt, request::Jobs,
                     request::Ping, request::GetFacts, request::Withdraw>;

    RequestId id = 0;
    bool watched = false;
    RequestTime made_at{};
    Body body;
};

namespace reply {

/// A Hello is answered with this, every open run if the client mirrors them, and Welcome.
struct RunsFollow {};
struct Welcome {
    std::string state_dir; // Empty without a journal.
};
struct Refused {
    std::string message;
    bool retryable = false;
};
/// The run that a start or complete was matched to. For a start: its setup may now have run.
struct Matched {
    Sluid sluid = Sluid::none;
};
struct ServingScript {
    ScriptFacts facts;
};
struct StatusPage {
    Status status;
    std::uint64_t next_page = 0; // Zero after the last.
};
struct Done {};
struct RunClosed {
    Sluid sluid = Sluid::none;
    std::uint32_t job_id = 0;
};
struct JobsWanted {};
struct BadNodes {
    std::vector<BadNode> nodes;
};

} // namespace reply

struct Reply {
    using Body =
        std::variant<reply::Welcome, reply::Refused, reply::Matched, Progress, StartResult,
                     CompleteResult, Outcome, Inspection, reply::StatusPage, ReconcileReport,
                     reply::Done, RunSummary, reply::RunClosed, ScriptFacts, reply::JobsWanted,
                     reply::BadNodes, reply::ServingScript, reply::RunsFollow>;

    RequestId id = 0; // Zero for news that answers no request.
    Body body;
};

// Each message travels in a frame: see frame.hpp.
std::string encode(const Version& version);
std::string encode(const Request& request);
std::string encode(const Reply& reply);

/// Fails unless the peer speaks this protocol_version.
Result<> check_version(std::string_view payload);
Result<Request> decode_request(std::string_view payload);
Result<Reply> decode_reply(std::string_view payload);

} // namespace sluarun
