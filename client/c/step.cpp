// The C API's step functions.
#include "client/c/boundary.hpp"
#include "client/switch/step_driver.hpp"

using namespace sluarun;
using namespace sluarun::c;

struct sluarun_step {
    Client& client;
    ResidentId resident;
    StepDriver driver;
    Environment environment;
    std::vector<sluarun_variable_t> table; // Points into `environment`.
};

namespace {

int call(sluarun_step* step, StepResult (StepDriver::*function)()) {
    int code = SLUARUN_SUCCESS;
    const int failure = guarded({{"step", step}}, [&] {
        const StepResult result = (step->driver.*function)();
        if (function == &StepDriver::init) {
            step->table.clear();
            step->environment = step_environment(result.outcome);
            for (const auto& [name, value] : step->environment)
                step->table.push_back({name.c_str(), value ? value->c_str() : nullptr});
        }
        code = result.code();
        return result.verdict();
    });
    return code != SLUARUN_SUCCESS ? code : failure;
}

} // namespace

sluarun_step_t* sluarun_step_new(sluarun_client_t* client, uint32_t job_id, sluarun_sluid_t sluid,
                                 const char* partition, const sluarun_jobinfo_t* jobinfo) {
    return guarded_new({{"client", client}}, [&] {
        Step identity{job_id, Sluid{sluid}};
        if (partition)
            identity.partition = partition;
        // The host says which functions a step gets, by calling them.
        const ResidentId resident = jobinfo ? client->get.new_resident() : ResidentId::none;
        return new sluarun_step{client->get,
                                resident,
                                {StepKind::normal,
                                 std::move(identity),
                                 from_c(jobinfo),
                                 resident,
                                 {std::bind_front(&Client::call_and_wait, &client->get)}}};
    });
}

void sluarun_step_free(sluarun_step_t* step) {
    if (step && step->resident != ResidentId::none)
        guarded({}, [&] { step->client.end_resident(step->resident); });
    delete step;
}

int sluarun_step_preinit(sluarun_step_t* step) {
    return call(step, &StepDriver::preinit);
}

int sluarun_step_init(sluarun_step_t* step, const sluarun_variable_t** environment, size_t* count) {
    const auto empty_the_table = [&] {
        *environment = nullptr;
        *count = 0;
    };
    if (guarded({{"environment", environment}, {"count", count}}, empty_the_table) != 0)
        return SLUARUN_ERROR;
    const int code = call(step, &StepDriver::init);
    if (step) {
        *environment = step->table.data();
        *count = step->table.size();
    }
    return code;
}

int sluarun_step_postfini(sluarun_step_t* step) {
    return call(step, &StepDriver::postfini);
}

int sluarun_setup_special_steps(sluarun_client_t* client, bool* wanted) {
    return guarded({{"client", client}, {"wanted", wanted}}, [&]() -> Result<> {
        std::optional<ScriptFacts> facts = client->get.script_facts();
        if (!facts) {
            auto script = client->get.inspect({ScriptKind::switch_script});
            if (!script)
                return script.error();
            if (script->outcome.ending != Ending::returned)
                return Error{describe(script->outcome)};
            facts = std::move(script->facts);
        }
        *wanted = facts->affirms(switch_function::setup_special_steps);
        return {};
    });
}
