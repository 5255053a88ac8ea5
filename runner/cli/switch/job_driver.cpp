#include "runner/cli/switch/job_driver.hpp"

#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/managed_jobs.hpp"

namespace sluarun::cli {

namespace function = switch_function;

Step step_of(const JobRecord& job) {
    Step step{.job_id = job.job_id(), .sluid = job.sluid()};
    if (job.has("partition"))
        step.partition = job.text("partition");
    return step;
}

void JobDriver::run(std::uint32_t steps, bool has_batch_step) {
    set_up();
    const auto goes_on = [this] {
        return results_.setup && results_.setup->jobinfo && !report_.job_failed;
    };
    if (goes_on())
        check_for_plugin(*results_.setup->jobinfo);
    if (has_batch_step && goes_on())
        run_step(StepKind::batch, results_.setup->jobinfo,
                 {.subject = "the batch step", .details = {{"step", "batch"}}});
    for (std::uint32_t step = 1; step <= steps && goes_on(); ++step)
        run_step(StepKind::normal, results_.setup->jobinfo, {.details = {{"step", step}}});
    if (results_.teardown_owed)
        tear_down();
}

void JobDriver::set_up() {
    if (!check_managed())
        return;
    Answer<StartResult> answer;
    const auto keep = [give = answer.callback()](const StartResult& result) {
        give(result);
        return result.code == slurm_success ? Disposition::kept : Disposition::done;
    };
    const StartResult& result = results_.setup.emplace(await(
        client_.start_job(starting_job(), keep, recorder_.watch()), answer, Interruption::none));

    const bool succeeded = result.code == slurm_success;
    if (result.sluid != Sluid::none)
        report_.job.set("sluid", to_string(result.sluid));
    if (!succeeded)
        recorder_.end_if_unseen(function::job_start, Outcome::of(result.ending, result.message));
    report_.job_failed |= !succeeded;
    results_.teardown_owed |= result.is_owed_teardown();
}

void JobDriver::check_for_plugin(const Value& jobinfo) {
    const auto fits = has_step_function(client_.script_facts().value_or(ScriptFacts()))
                          ? check_sealable(jobinfo)
                          : Result<>();
    if (fits)
        return;
    report_.job_failed = results_.is_refused_by_plugin = true;
    report_.warnings.push_back({"jobinfo-too-large", formatted("The plugin would fail the job: {}.",
                                                               fits.error().message)});
}

void JobDriver::run_step(StepKind kind, const Jobinfo& jobinfo, const CallReport& model) {
    const ResidentId resident = client_.new_resident();
    StepDriver step(kind, step_of(report_.job), jobinfo, resident,
                    {[&](Call call) { return make_call(std::move(call), model); },
                     [this] { return client_.serving_script(); }});
    report_.job_failed |=
        is_interrupted() || !step.preinit().verdict() || is_interrupted() || !step.init().verdict();
    if (!step.owes_postfini() || interruption() == Interruption::give_up) {
        client_.end_resident(resident);
    } else if (const StepResult result = step.postfini(); !result.verdict()) {
        const bool cancelled = result.outcome.ending == Ending::cancelled;
        report_.job_failed |= cancelled;
        report_.cleanup_failed |= !cancelled;
        report_.drained |= !cancelled;
    }
}

void JobDriver::tear_down() {
    if (is_interrupted() && interruption() == Interruption::give_up) {
        report_.cleanup_failed = true;
        return;
    }
    Answer<CompleteResult> answer;
    const Completion completion =
        client_.complete_job(ending_job(), answer.callback(), recorder_.watch());
    const CompleteResult& result =
        results_.teardown.emplace(completion.mode == CompletionMode::sync
                                      ? CompleteResult{}
                                      : await(completion.ticket, answer, Interruption::wind_up));

    const bool failed = result.code != slurm_success;
    if (result.sluid != Sluid::none)
        report_.job.set("sluid", to_string(result.sluid));
    if (!result.nodes.empty())
        report_.job.set("nodes", result.nodes);
    if (failed)
        recorder_.end_if_unseen(function::job_complete,
                                Outcome::of(Ending::not_run, result.message));
    results_.nodes_held = completion.mode == CompletionMode::block_nodes;
    report_.cleanup_failed |= failed;
    report_.drained |= result.drain;
    results_.teardown_owed = failed;
}

bool JobDriver::tear_down_with(const Jobinfo& jobinfo) {
    Answer<CompleteResult> answer;
    const CompleteResult result =
        await(client_.tear_down(ending_job(), jobinfo, answer.callback(), recorder_.watch()),
              answer, Interruption::wind_up);
    if (result.code == slurm_success)
        return true;
    recorder_.end_if_unseen(function::job_complete, Outcome::of(Ending::not_run, result.message));
    std::ignore = client_.forget(result.sluid); // Or the next would get this one's jobinfo.
    return false;
}

void JobDriver::call(std::string_view name, const Jobinfo& jobinfo, const Leases& leases) {
    check_managed();
    Invocation invocation = invocation_of(name, jobinfo);
    if (invocation.leases)
        invocation.leases = leases;
    call(std::move(invocation));
}

JobRecord JobDriver::starting_job() const {
    JobRecord job = report_.job;
    job.set("job_state", job_state::running | job_state::configuring);
    return job;
}

JobRecord JobDriver::ending_job() const {
    JobRecord job = report_.job;
    // The states from `completed` on are the ways in which a job ends.
    const std::int64_t state = job.integer("job_state") & job_state::base_mask;
    job.set("job_state", std::max(state, job_state::completed) | job_state::completing);
    return job;
}

Invocation JobDriver::invocation_of(std::string_view name, const Jobinfo& jobinfo) const {
    const JobRecord& job = report_.job;
    if (name == function::job_start)
        return setup_invocation(starting_job());
    if (name == function::job_complete)
        return teardown_invocation(ending_job(), jobinfo);
    if (!std::ranges::contains(function::steps, name))
        return {ScriptKind::switch_script, std::string(name)};
    return step_invocation(name, step_of(job), jobinfo);
}

bool JobDriver::check_managed() {
    const Settings& settings = client_.settings();
    if (!manages_network(settings, report_.job))
        report_.warnings.push_back(
            {"no-network", "The job has no network, so Slurm would not call the script for it. "
                           "Give it one with --set network=NAME, as sbatch --network does."});
    if (const auto partition = report_.job.text("partition");
        !manages_partition(settings, partition))
        report_.warnings.push_back(
            {"other-partition",
             formatted("The job's partition {} is not in the partitions setting ({}), so the "
                       "script would not be called for it. Change it with --set partition=NAME.",
                       in_quotes(partition), joined(settings.partitions))});
    return manages(settings, report_.job);
}

bool JobDriver::is_interrupted() {
    report_.interrupted = announce_interruption();
    return report_.interrupted;
}

const Outcome& JobDriver::make_call(Call call, const CallReport& model) {
    call.job_id = report_.job.job_id();
    call.sluid = report_.job.sluid();
    const std::string name = call.invocation.function;
    if (name == trouble_.first)
        call.invocation.trouble = trouble_.second;
    if (name == function::health)
        call.timeout = std::min(client_.settings().timeout, longest_health_call);
    // A call that is made in spite of an interruption is part of the cleaning up.
    const Interruption endured =
        report_.interrupted || cleans_up_ ? Interruption::wind_up : Interruption::none;
    Answer<Outcome> answer;
    const Ticket ticket = client_.call(std::move(call), answer.callback(), recorder_.watch(model));
    recorder_.end_if_unseen(name, await(ticket, answer, endured));
    return report_.calls.back().outcome;
}

/// Cancels the request once the interruption is graver than `endured`.
template <typename T>
T JobDriver::await(Ticket ticket, Answer<T>& answer, Interruption endured) {
    constexpr std::chrono::milliseconds glance{20};
    while (!answer.arrives_within(glance))
        if (is_interrupted() && interruption() > endured) {
            client_.cancel(ticket);
            break;
        }
    return answer.take();
}

} // namespace sluarun::cli
