// The entry points of the SPANK plugin. srun, sbatch and salloc load it too; there it does nothing.
#include "client/slurm/node/managed_step.hpp"
#include "client/slurm/node/node_script.hpp"
#include "client/slurm/shared/release.hpp"
#include "protocol/base/text.hpp"

#include <unistd.h>

#pragma GCC visibility push(default)
extern "C" {
#include <slurm/spank.h>
}
#pragma GCC visibility pop

namespace sluarun::slurm {
namespace {

struct ThisStep {
    std::optional<ManagedStep> managed;
    std::optional<Error> failure;
    std::string tag_to_hand_on;
};

// A slurmstepd has one step. Never destroyed: a forked task that exits has none of our threads.
ThisStep& this_step() {
    static ThisStep& step = *new ThisStep;
    return step;
}

constexpr const char* tag_variable = "SLUARUN_START";

// The ids of srun --no-allocate, of which the controller knows nothing.
constexpr std::uint32_t first_unallocated_job = 0xffff0000;

std::uint32_t item(spank_t spank, spank_item_t which) {
    std::uint32_t value = 0;
    ::spank_get_item(spank, which, &value);
    return value;
}

std::optional<StepKind> kind_of(std::uint32_t step_id) {
    switch (step_id) {
    case SLURM_EXTERN_CONT:
        return std::nullopt;
    case SLURM_BATCH_SCRIPT:
        return StepKind::batch;
    case SLURM_INTERACTIVE_STEP:
        return StepKind::interactive;
    default:
        return StepKind::normal;
    }
}

std::string claimed_tag(spank_t spank) {
    std::array<char, 32> text{};
    ::spank_getenv(spank, tag_variable, text.data(), text.size() - 1);
    return text.data();
}

/// So that a node that has run no step yet outlasts a bad edit too.
void keep_good_script(const SlurmConfig& config) {
    if (const SiteSettings site = site_settings(config); !site.problem)
        std::ignore = node_has_step_function(config, site.settings); // Its log has any cause.
}

Result<> begin_step(spank_t spank) {
    const auto kind = kind_of(item(spank, S_JOB_STEPID));
    const std::uint32_t job_id = item(spank, S_JOB_ID);
    if (!kind || job_id >= first_unallocated_job)
        return {};
    const SlurmConfig config = SlurmConfig::current();
    const bool begins_job = kind != StepKind::normal;
    auto job = look_up_job(config, job_id, begins_job ? "" : claimed_tag(spank));
    if (!job)
        return job.error();
    if (begins_job)
        this_step().tag_to_hand_on = job->tag;
    if (!job->managed)
        return {};
    return this_step().managed.emplace(config, job_id, *kind, std::move(*job->managed)).preinit();
}

void apply(spank_t spank, const Environment& environment) {
    for (const auto& [name, value] : environment) {
        const spank_err_t error = value ? ::spank_setenv(spank, name.c_str(), value->c_str(), 1)
                                        : ::spank_unsetenv(spank, name.c_str());
        if (error != ESPANK_SUCCESS)
            log(LogLevel::error, formatted("cannot change {} in the step's environment: {}",
                                           in_quotes(name), ::spank_strerror(error)));
    }
}

/// A failure before the tasks exist makes srun exit with 0, or drains the node. So it is kept
/// until they do.
void note(spank_t spank, const Result<>& result) {
    if (result)
        return;
    this_step().failure = result.error();
    log(LogLevel::error,
        formatted("failing a step of JobId={}: {}", item(spank, S_JOB_ID), result.error().message));
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

// SPANK_PLUGIN() would give these internal linkage.
extern const char plugin_name[] = "sluarun";
extern const char plugin_type[] = "spank";
extern const unsigned int plugin_version = SLURM_VERSION_NUMBER;
extern const unsigned int spank_plugin_version = 1;

int slurm_spank_init(spank_t spank, int, char**) {
    if (::spank_context() == S_CTX_SLURMD) {
        keep_forgetting_jobs(SlurmConfig::current());
        keep_good_script(SlurmConfig::current());
    } else if (::spank_context() == S_CTX_REMOTE) {
        note(spank, begin_step(spank));
    }
    return ESPANK_SUCCESS;
}

int slurm_spank_init_post_opt(spank_t spank, int, char**) {
    if (!this_step().tag_to_hand_on.empty())
        apply(spank, {{tag_variable, this_step().tag_to_hand_on}});
    if (this_step().managed && !this_step().failure)
        note(spank, this_step().managed->init([&](const auto& changes) { apply(spank, changes); }));
    return ESPANK_SUCCESS;
}

/// Runs in each task's process, whose standard error is the user's.
int slurm_spank_task_init_privileged(spank_t, int, char**) {
    if (!this_step().failure)
        return ESPANK_SUCCESS;
    log(LogLevel::error, this_step().failure->message);
    ::_exit(EXIT_FAILURE); // Slurm would ignore an error if plugstack.conf called us optional.
}

int slurm_spank_exit(spank_t, int, char**) {
    if (this_step().managed)
        this_step().managed->postfini();
    return ESPANK_SUCCESS;
}

int slurm_spank_job_epilog(spank_t spank, int, char**) {
    forget_job(SlurmConfig::current(), item(spank, S_JOB_ID));
    return ESPANK_SUCCESS;
}

} // extern "C"
#pragma GCC visibility pop

} // namespace sluarun::slurm
