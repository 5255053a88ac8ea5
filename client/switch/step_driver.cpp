#include "client/switch/step_driver.hpp"

#include "protocol/base/text.hpp"

namespace sluarun {

namespace function = switch_function;

Result<> StepResult::verdict() const {
    if (code() == slurm_success)
        return {};
    return Error{formatted("{}: {}", function, describe(outcome))};
}

StepDriver::StepDriver(StepKind kind, Step step, Jobinfo jobinfo, ResidentId resident,
                       StepRunner runner)
    : kind_(kind), step_(std::move(step)), jobinfo_(std::move(jobinfo)), resident_(resident),
      runner_(std::move(runner)) {
    if (kind == StepKind::batch)
        step_.partition.reset();
}

StepResult StepDriver::preinit() {
    if (kind_ != StepKind::normal)
        return {};
    StepResult result = call(function::step_preinit);
    owes_postfini_ = result.code() == slurm_success;
    return result;
}

StepResult StepDriver::init() {
    if (kind_ != StepKind::normal) {
        const auto script = runner_.script();
        if (!script)
            return {function::step_init,
                    Outcome::not_run(NotRun::no_script, script.error().message)};
        if (!script->affirms(function::setup_special_steps))
            return {};
    }
    return call(function::step_init);
}

StepResult StepDriver::postfini() {
    owes_postfini_ = false;
    return call(function::step_postfini);
}

StepResult StepDriver::call(std::string_view function) {
    if (!jobinfo_)
        return {};
    return {function, runner_.call({.invocation = step_invocation(function, step_, jobinfo_),
                                    .resident = resident_,
                                    .ends_resident = function == function::step_postfini,
                                    .job_id = step_.job_id,
                                    .sluid = step_.sluid})};
}

} // namespace sluarun
