// The functions of one step, as Slurm calls them on a node. They share a resident child.
#pragma once

#include "protocol/calls/call.hpp"
#include "protocol/kinds/switch/contract.hpp"

#include <functional>

namespace sluarun {

enum class StepKind { normal, batch, interactive };

struct StepResult {
    std::string_view function;
    Outcome outcome{Ending::undefined}; // Also if this step does not get the function.

    int code() const { return judge_step(outcome); }
    Result<> verdict() const;
};

/// How a host reaches the script. Both block.
struct StepRunner {
    std::function<Outcome(Call)> call;
    std::function<Result<ScriptFacts>()> script; // Only for a step that is not normal.
};

class StepDriver {
public:
    /// Without a jobinfo the job is not managed, and nothing is called.
    StepDriver(StepKind kind, Step step, Jobinfo jobinfo, ResidentId resident, StepRunner runner);

    // A step that is not normal gets only `init`, and only if the script asks for that.
    StepResult preinit();
    /// Its variables are to be applied even if it fails the step.
    StepResult init();
    StepResult postfini();

    /// From a `preinit` that has passed until `postfini`.
    bool owes_postfini() const { return owes_postfini_; }

private:
    StepResult call(std::string_view function);

    StepKind kind_;
    Step step_;
    Jobinfo jobinfo_;
    ResidentId resident_;
    StepRunner runner_;
    bool owes_postfini_ = false;
};

} // namespace sluarun
