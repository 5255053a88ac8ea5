#include "protocol/kinds/switch/job_end.hpp"

#include <algorithm>

namespace sluarun {
namespace {

/// A teardown sees these as its setup did.
struct KeptField {
    FieldId id;
    bool goes_stale = true;
};

constexpr KeptField kept_fields[] = {
    // These shrink as a job completes.
    {"nodes"},
    {"num_nodes"},
    {"num_cpus"},
    {"gres_detail_cnt"},
    {"gres_detail_str"},
    // These move on when it is requeued.
    {"sluid"},
    {"restart_cnt"},
    {"submit_time"},
    // The one names the job, and the other is its owner's to change.
    {"job_id", false},
    {"network", false},
};

} // namespace

std::optional<bool> holds_nodes(const JobEnd& end) {
    if (end.during_setup) // As in Slurm.
        return true;
    // Any user may be able to make a setup raise.
    return end.setup_raised ? false : end.script_blocks;
}

bool blocks_completion(const ScriptFacts& script) {
    return script.affirms(switch_function::block_job_complete);
}

JobRecord job_for_teardown(JobRecord at_setup, const JobRecord& now) {
    for (const auto& [id, value] : now.entries())
        if (!at_setup.has(id) || !std::ranges::contains(kept_fields, id, &KeptField::id))
            at_setup.set(id, value);
    return at_setup;
}

JobRecord without_stale_fields(JobRecord job) {
    for (const auto& [id, goes_stale] : kept_fields)
        if (goes_stale)
            job.set(id, {});
    return job;
}

} // namespace sluarun
