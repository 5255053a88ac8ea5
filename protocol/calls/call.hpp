// One call as a host asks for it, and what the host sees of it.
#pragma once

#include "protocol/calls/invocation.hpp"
#include "protocol/calls/output.hpp"

namespace sluarun {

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

    /// If the resident's child has gone, the call ends as `NotRun::state_lost`. An edit of the
    /// script still gives it a new child.
    bool needs_state = false;
    std::optional<Duration> timeout; // Unset, the `timeout` setting.
};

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

/// Which script to inspect.
struct InspectionTarget {
    ScriptKind kind = ScriptKind::none;
    std::string script;               // As in Call.
    bool accepts_other_kinds = false; // If it has only another kind's functions, it is of that.
};

/// The script file as it is on disk now.
struct Inspection {
    Outcome outcome; // `returned` if it loaded and its questions were answered.
    ScriptFacts facts;
    ScriptKind kind = ScriptKind::none; // As which it was judged.
    std::string problem; // Why it could not replace a good script; empty if it could.
};

} // namespace sluarun
