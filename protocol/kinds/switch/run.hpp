// A run is one start of a job, open from its setup until its teardown succeeds.
#pragma once

#include "protocol/calls/outcome.hpp"
#include "protocol/kinds/switch/start_response.hpp"
#include "protocol/slurm/sluid.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace sluarun {

enum class RunState : std::uint8_t {
    setting_up,
    up,
    abandoned, // The setup's effects are unknown; a teardown is owed.
    tearing_down,
    retry_wait,
    failed, // The teardown failed. It is repeated now and then, or by an admin.
    last = failed,
};

std::string_view to_string(RunState state);
std::optional<RunState> parse_run_state(std::string_view name);

struct RunSummary {
    Sluid sluid = Sluid::none;
    std::uint32_t job_id = 0;
    RunState state = RunState::setting_up;
    std::string nodes;
    std::int64_t since = 0; // When the run began, in Unix milliseconds.
    std::string message;    // Why it is abandoned, waiting or failed.

    // Of the job as it was set up, if its host gave them.
    std::optional<std::int64_t> restart_count;
    std::optional<std::int64_t> submit_time;

    /// Its setup raised a Lua error, or failed after it had waited. Any user may be able to cause
    /// that, so its teardown holds and drains no node, and is repeated until `patience` has run
    /// out.
    bool setup_raised = false;

    /// Its call has no verdict yet, and is made again later. `state` says which call that is.
    bool is_waiting = false;

    /// When its teardown first failed, in Unix milliseconds. It stays while that is repeated.
    std::optional<std::int64_t> failed_since;

    std::string user;
    std::string script_hash; // SHA-256 of the script that set it up.
};

inline constexpr std::string_view waiting_state = "waiting";

/// As an admin sees it.
inline std::string_view shown_state(const RunSummary& run) {
    return run.is_waiting ? waiting_state : to_string(run.state);
}

/// Picks runs by all of what it has.
struct RunFilter {
    std::optional<std::uint32_t> job_id;
    std::optional<Sluid> sluid;
    std::string node;

    bool matches(const RunSummary& run) const;
};

/// A setup or teardown has no verdict yet, and no deadline of its host's applies to it.
struct CallWait {
    std::string reason;
    std::string for_owner; // Empty unless it is a setup, and the owner has something new to hear.
};

struct StartResult {
    Sluid sluid = Sluid::none;
    int code = 0; // slurm_success or slurm_error.
    Jobinfo jobinfo;
    bool teardown_needed = false;
    Ending ending = Ending::not_run;
    std::string message; // The cause of a failure, on one line.
    NotRun why_not_run = NotRun::none;
    std::string for_owner;             // What the job's owner should be told, if anything.
    bool failed_after_waiting = false; // It is then torn down as if it had raised an error.

    /// Slurm needs no teardown after a Lua error, but the run gets one: see RunSummary.
    bool has_raised() const {
        return (ending == Ending::error || failed_after_waiting) && !teardown_needed;
    }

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

} // namespace sluarun
