// What a client and a supervisor say to each other. Any change here needs a new protocol_version.
#pragma once

#include "protocol/calls/call.hpp"
#include "protocol/kinds/switch/history.hpp"
#include "protocol/kinds/switch/reconcile.hpp"
#include "protocol/messages/status.hpp"

namespace sluarun {

inline constexpr std::uint32_t protocol_version = 6;

/// Chosen by the client, and repeated in everything that the supervisor says about the request.
using RequestId = std::uint64_t;

/// When a host made a request, on the steady clock, which client and supervisor share. It orders
/// requests and starts their deadlines, however long each was under way.
using RequestTime = Duration;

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
    Duration waited{}; // Under an earlier supervisor. It does not count towards `queue-timeout`.
};
/// A run that was set up without this supervisor's journal.
struct UnrecordedRun {
    Sluid spare_sluid = Sluid::none; // Its name if the job has none.
    Jobinfo jobinfo;
};

struct CompleteJob {
    JobRecord job;
    std::optional<bool> held;  // Whether the host holds the nodes; unset, the script decides.
    bool only_if_owed = false; // An admin's retry, which must not end a run that is up.
    std::optional<UnrecordedRun> unrecorded; // To be torn down if the job has no run.
};
/// The host does not have this start's run: the client told it that the start failed, or it has
/// answered with `undo`. The run is torn down unless another start has it; for `undo`, a later one.
struct Withdraw {
    std::uint32_t job_id = 0;
    Sluid sluid = Sluid::none; // The run's name, if that start opened it.
    RequestTime start_made_at{};

    /// For `undo`. Otherwise the host first gets a moment to end the job or start again.
    bool at_once = false;
};
struct GetStatus {
    std::uint64_t page = 0;
    std::optional<RunFilter> runs; // Without it, none is listed.
};
struct GetHistory {
    std::uint64_t page = 0;
    RunFilter runs;
    std::uint32_t most = 0;
};
struct SetPause {
    bool is_paused = false;
    std::string reason;
};
struct Reload {};
/// All that is wrong in the host now, for `status`.
struct HostFaults {
    std::vector<std::string> faults;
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
struct Jobs {
    std::optional<JobList> list; // Unset if it could not be fetched.
};
struct Ping {};
struct GetFacts {};

} // namespace request

struct Request {
    using Body =
        std::variant<request::Hello, request::StartJob, request::CompleteJob, Call,
                     InspectionTarget, request::GetStatus, request::Forget, request::Reconcile,
                     request::Cancel, request::EndResident, request::Jobs, request::Ping,
                     request::GetFacts, request::Withdraw, request::GetHistory, request::SetPause,
                     request::Reload, request::HostFaults>;

    RequestId id = 0;
    bool watched = false;
    RequestTime made_at{};
    Body body;
};

namespace reply {

/// A Hello is answered with this, every open run if the client mirrors them, and Welcome.
struct RunsFollow {};
struct Welcome {
    std::string state_dir;    // Empty without one.
    bool has_journal = false; // If only a scratch journal.
};
using Refused = Error; // A request is retryable if the queue is full.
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
    using Body = std::variant<reply::Welcome, reply::Refused, reply::Matched, Progress, StartResult,
                              CompleteResult, Outcome, Inspection, reply::StatusPage,
                              ReconcileReport, reply::Done, RunSummary, reply::RunClosed,
                              ScriptFacts, reply::JobsWanted, reply::BadNodes, reply::ServingScript,
                              reply::RunsFollow, CallWait, HistoryPage, ReloadReport>;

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
