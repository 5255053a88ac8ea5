// The contract of switch.lua: its functions, their arguments, and Slurm's verdict on each ending.
#pragma once

#include "protocol/base/limits.hpp"
#include "protocol/calls/invocation.hpp"
#include "protocol/calls/outcome.hpp"
#include "protocol/kinds/switch/start_response.hpp"

#include <array>

namespace sluarun {

namespace switch_function {
inline constexpr std::string_view job_start = "slurm_switch_job_start";
inline constexpr std::string_view job_complete = "slurm_switch_job_complete";
inline constexpr std::string_view block_job_complete = "slurm_switch_block_job_complete";
inline constexpr std::string_view setup_special_steps = "slurm_switch_setup_special_steps";
inline constexpr std::string_view step_preinit = "slurm_switch_step_preinit";
inline constexpr std::string_view step_init = "slurm_switch_step_init";
inline constexpr std::string_view step_postfini = "slurm_switch_step_postfini";
inline constexpr std::string_view inventory = "sluarun_inventory"; // Ours, not Slurm's.
inline constexpr std::string_view health = "sluarun_health";       // The same.

inline constexpr std::array steps{step_preinit, step_init, step_postfini};
} // namespace switch_function

extern const Contract switch_contract;

bool has_step_function(const ScriptFacts& script);

inline constexpr int slurm_success = 0;
inline constexpr int slurm_error = -1;
inline constexpr int slurm_eagain = 11;

struct Step {
    std::uint32_t job_id = 0;
    Sluid sluid = Sluid::none;
    std::optional<std::string> partition; // Slurm gives none to a batch step.
};

Invocation setup_invocation(JobRecord job, std::uint32_t attempt = 1);
Invocation teardown_invocation(JobRecord job, const Jobinfo& jobinfo, std::uint32_t attempt = 1);
Invocation step_invocation(std::string_view function, const Step& step, const Jobinfo& jobinfo);

struct SetupVerdict {
    bool succeeded = false;
    bool teardown_needed = false; // It failed, and what it did to the fabric is unknown.
    Jobinfo jobinfo;              // Slurm passes on a failed setup's too, but keeps none.
};

SetupVerdict judge_setup(const Outcome& outcome);

/// `slurm_success`, `slurm_eagain` or `slurm_error`.
int judge_teardown(const Outcome& outcome);

bool is_healthy(const Outcome& health);

/// Whatever `timeout` is, a fabric that hangs must be found out soon.
inline constexpr Duration longest_health_call = std::chrono::seconds(10);

// The plugin carries a jobinfo to the nodes sealed, in a field that every listing of jobs has.
inline constexpr std::size_t max_sealed_bytes = 64 * kibibyte;
inline constexpr std::size_t sealing_overhead = 48;
Result<> check_sealable(const Value& jobinfo);

/// Zero, or the negative code that fails the step (for postfini: drains the node).
int judge_step(const Outcome& outcome);

/// What step_init asked for. Its outcome's value is a dictionary of strings and nulls.
Environment step_environment(const Outcome& outcome);

} // namespace sluarun
