// The drills whose jobs are not like the usual one.
#include "protocol/base/text.hpp"
#include "runner/cli/arguments/job_input.hpp"
#include "runner/cli/switch/drill_list.hpp"
#include "runner/cli/switch/warnings.hpp"

namespace sluarun::cli {
namespace {

/// The script may refuse the job.
void take_through_life(DrillContext& drill, const JobRecord& job) {
    const Outcome setup = drill.try_setup(job).outcome;
    if (const DrillRun run{job, verdict_of(setup)}; run.setup.jobinfo)
        for (const StepKind kind : {StepKind::normal, StepKind::batch})
            drill.run_step(run, {}, {}, kind);
    drill.clean_up_after(job, setup);
}

/// harness/user_text.lua looks for this. It escapes any one kind of quotes, and does nothing.
JobRecord with_odd_text(JobRecord job, std::initializer_list<FieldId> fields) {
    for (const FieldId field : fields)
        job.set(field,
                formatted(R"x({0}$(: {1})'$(: {1})"/)x", job.text(field), field.field().name));
    return job;
}

} // namespace

/// The network has a life of its own, since a script that refuses it would look no further.
void odd_text(DrillContext& drill) {
    drill.provoke();
    take_through_life(
        drill, with_odd_text(drill.new_run(), {"command", "comment", "mail_user", "name", "std_err",
                                               "std_in", "std_out", "wckey", "work_dir"}));
    take_through_life(drill, with_odd_text(drill.new_run(), {"network"}));
}

void bare_job(DrillContext& drill) {
    drill.provoke();
    JobRecord job = drill.new_run();
    std::vector<FieldId> dropped{"command", "std_err", "std_in", "std_out"};
    if (job.text("account") == made_up_account) // Otherwise the site is known to have accounting.
        dropped.insert(dropped.end(), {"account", "qos"});
    if (drill.settings().jobs == ManagedJobs::all)
        dropped.push_back(FieldId("network"));
    for (const JobField& field : job_fields)
        if (is_often_unset(field))
            dropped.emplace_back(field);
    std::erase_if(dropped, [&](FieldId field) { return !job.has(field); });
    std::vector<std::string_view> names;
    for (const FieldId field : dropped) {
        job.set(field, Value());
        names.push_back(field.field().name);
    }
    take_through_life(drill, job);
    if (const auto& call = drill.first_error(); call)
        drill.warn({"nil-field",
                    formatted("In a batch step or for a job without {}, {} raises an error: {}",
                              names.empty() ? "options" : joined(names), call->function,
                              first_line(call->outcome.message)),
                    drill.source().place_in(call->outcome.message),
                    "Test the field first. If every job here has an account, say so with --set "
                    "account=NAME."});
}

} // namespace sluarun::cli
