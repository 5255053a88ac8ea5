// The C API's step functions.
#include "client/c/boundary.hpp"
#include "protocol/text.hpp"

using namespace sluarun;
using namespace sluarun::c;

struct sluarun_step {
    Client& client;
    Step identity;
    Jobinfo jobinfo;
    ResidentId resident = client.new_resident();
    Environment environment;
    std::vector<sluarun_variable_t> table; // Points into `environment`.
};

namespace {

void keep_environment(sluarun_step& step, const Outcome& outcome) {
    step.table.clear();
    step.environment = step_environment(outcome);
    for (const auto& [name, value] : step.environment)
        step.table.push_back({name.c_str(), value ? value->c_str() : nullptr});
}

int call(sluarun_step* step, std::string_view function) {
    int code = SLUARUN_SUCCESS;
    const int failure = guarded({{"step", step}}, [&]() -> Result<> {
        if (!step->jobinfo)
            return {};
        const Outcome outcome = step->client.call_and_wait(
            {.invocation = step_invocation(function, step->identity, step->jobinfo),
             .resident = step->resident,
             .ends_resident = function == switch_function::step_postfini,
             .job_id = step->identity.job_id,
             .sluid = step->identity.sluid});
        if (function == switch_function::step_init)
            keep_environment(*step, outcome);
        code = judge_step(outcome);
        if (code != slurm_success)
            return Error{formatted("{}: {}", function, describe(outcome))};
        return {};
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
        return new sluarun_step{client->get, std::move(identity), from_c(jobinfo)};
    });
}

void sluarun_step_free(sluarun_step_t* step) {
    if (step && step->jobinfo)
        guarded({}, [&] { step->client.end_resident(step->resident); });
    delete step;
}

int sluarun_step_preinit(sluarun_step_t* step) {
    return call(step, switch_function::step_preinit);
}

int sluarun_step_init(sluarun_step_t* step, const sluarun_variable_t** environment, size_t* count) {
    const auto empty_the_table = [&] {
        *environment = nullptr;
        *count = 0;
    };
    if (guarded({{"environment", environment}, {"count", count}}, empty_the_table) != 0)
        return SLUARUN_ERROR;
    const int code = call(step, switch_function::step_init);
    if (step) {
        *environment = step->table.data();
        *count = step->table.size();
    }
    return code;
}

int sluarun_step_postfini(sluarun_step_t* step) {
    return call(step, switch_function::step_postfini);
}

int sluarun_setup_special_steps(sluarun_client_t* client, bool* wanted) {
    return guarded({{"client", client}, {"wanted", wanted}}, [&]() -> Result<> {
        std::optional<ScriptFacts> facts = client->get.script_facts();
        if (!facts) {
            auto script = client->get.inspect();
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
