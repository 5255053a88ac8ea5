#include "runner/cli/life/life.hpp"

#include "protocol/managed_jobs.hpp"
#include "protocol/overloaded.hpp"
#include "protocol/text.hpp"

namespace sluarun::cli {

namespace function = switch_function;

Watcher up_to_level(LogLevel level, Watcher watcher) {
    return [level, watcher = std::move(watcher)](const Progress& progress) {
        const auto* record = std::get_if<OutputRecord>(&progress);
        if (!record || record->stream != Stream::log || record->level <= level)
            watcher(progress);
    };
}

Life::Life(Client& client, InputJob job, Options options)
    : client_(client), options_(std::move(options)),
      story_{.job = std::move(job.record), .warnings = std::move(job.warnings)} {}

void Life::live(std::uint32_t steps) {
    set_up();
    const bool managed = story_.setup && story_.setup->jobinfo;
    while (managed && !story_.job_failed && steps_run_ < steps)
        run_step();
    if (story_.teardown_owed)
        tear_down();
}

void Life::set_up() {
    if (!check_managed())
        return;
    const std::size_t calls_before = story_.calls.size();
    Answer<StartResult> answer;
    const auto keep = [give = answer.callback()](const StartResult& result) {
        give(result);
        return result.code == slurm_success ? Disposition::kept : Disposition::done;
    };
    const StartResult& result = story_.setup.emplace(
        await(client_.start_job(starting_job(), keep, recorder()), answer, Interruption::none));

    const bool succeeded = result.code == slurm_success;
    if (result.sluid != Sluid::none)
        story_.job.set("sluid", to_string(result.sluid));
    if (!succeeded)
        record_if_unseen(calls_before, function::job_start,
                         Outcome::of(result.ending, result.message));
    story_.job_failed |= !succeeded;
    story_.teardown_owed |= result.is_owed_teardown();
}

void Life::run_step() {
    current_step_ = ++steps_run_;
    const ResidentId resident = client_.new_resident();
    const auto passes = [&](std::string_view name) {
        return !is_interrupted() && call_in_step(name, resident);
    };
    const bool prepared = passes(function::step_preinit);
    story_.job_failed |= !prepared || !passes(function::step_init);
    if (!prepared || interruption() == Interruption::give_up) {
        client_.end_resident(resident);
    } else if (!call_in_step(function::step_postfini, resident)) {
        const bool cancelled = story_.calls.back().outcome.ending == Ending::cancelled;
        story_.job_failed |= cancelled;
        story_.cleanup_failed |= !cancelled;
        story_.drained |= !cancelled;
    }
    current_step_ = 0;
}

void Life::tear_down() {
    if (is_interrupted() && interruption() == Interruption::give_up) {
        story_.cleanup_failed = true;
        return;
    }
    const std::size_t calls_before = story_.calls.size();
    Answer<CompleteResult> answer;
    const Completion completion = client_.complete_job(ending_job(), answer.callback(), recorder());
    const CompleteResult& result =
        story_.teardown.emplace(completion.mode == CompletionMode::sync
                                    ? CompleteResult{}
                                    : await(completion.ticket, answer, Interruption::wind_up));

    const bool failed = result.code != slurm_success;
    if (result.sluid != Sluid::none)
        story_.job.set("sluid", to_string(result.sluid));
    if (!result.nodes.empty())
        story_.job.set("nodes", result.nodes);
    if (failed)
        record_if_unseen(calls_before, function::job_complete,
                         Outcome::of(Ending::not_run, result.message));
    const auto facts = client_.script_facts();
    story_.nodes_held = !(story_.setup && story_.setup->has_raised()) && facts &&
                        facts->affirms(function::block_job_complete);
    story_.cleanup_failed |= failed;
    story_.drained |= result.drain;
    story_.teardown_owed = failed;
}

void Life::call(std::string_view name, const Jobinfo& jobinfo, std::uint32_t attempt) {
    check_managed();
    Invocation invocation = invocation_of(name, jobinfo);
    invocation.attempt = attempt;
    call(std::move(invocation));
}

void Life::call(Invocation invocation) {
    make_call({.invocation = std::move(invocation)});
}

JobRecord Life::starting_job() const {
    JobRecord job = story_.job;
    job.set("job_state", job_state::running | job_state::configuring);
    return job;
}

JobRecord Life::ending_job() const {
    JobRecord job = story_.job;
    // The states from `completed` on are the ways in which a job ends.
    const std::int64_t state = job.integer("job_state") & job_state::base_mask;
    job.set("job_state", std::max(state, job_state::completed) | job_state::completing);
    return job;
}

Invocation Life::invocation_of(std::string_view name, const Jobinfo& jobinfo) const {
    const JobRecord& job = story_.job;
    if (name == function::job_start)
        return setup_invocation(starting_job());
    if (name == function::job_complete)
        return teardown_invocation(ending_job(), jobinfo);
    if (!std::ranges::contains(function::steps, name))
        return {.function = std::string(name)};
    return step_invocation(name, step_of(job), jobinfo);
}

bool Life::check_managed() {
    const Settings& settings = client_.settings();
    if (!manages_network(settings, story_.job))
        story_.warnings.push_back(
            {"no-network", "The job has no network, so Slurm would not call the script for it. "
                           "Give it one with --set network=NAME, as sbatch --network does."});
    if (const auto partition = story_.job.text("partition");
        !manages_partition(settings, partition))
        story_.warnings.push_back(
            {"other-partition",
             formatted("The job's partition {} is not in the partitions setting ({}), so the "
                       "script would not be called for it. Change it with --set partition=NAME.",
                       in_quotes(partition), joined(settings.partitions))});
    return manages(settings, story_.job);
}

bool Life::is_interrupted() {
    story_.interrupted = announce_interruption();
    return story_.interrupted;
}

bool Life::call_in_step(std::string_view name, ResidentId resident) {
    const Outcome& outcome = make_call({.invocation = invocation_of(name, story_.setup->jobinfo),
                                        .resident = resident,
                                        .ends_resident = name == function::step_postfini});
    return judge_step(outcome) == slurm_success;
}

const Outcome& Life::make_call(Call call) {
    call.job_id = story_.job.job_id();
    call.sluid = story_.job.sluid();
    const std::string name = call.invocation.function;
    const std::size_t calls_before = story_.calls.size();
    // A call that is made in spite of an interruption is part of the cleaning up.
    const Interruption endured =
        story_.interrupted || options_.cleans_up ? Interruption::wind_up : Interruption::none;
    Answer<Outcome> answer;
    const Ticket ticket = client_.call(std::move(call), answer.callback(), recorder());
    record_if_unseen(calls_before, name, await(ticket, answer, endured));
    return story_.calls.back().outcome;
}

// The recorder runs as a callback, but only while this thread is in `await`.
Watcher Life::recorder() {
    return up_to_level(options_.log_level, [this](const Progress& progress) { record(progress); });
}

void Life::record(const Progress& progress) {
    const auto open = [this](const auto& call) {
        if (!std::exchange(call_open_, true)) {
            story_.calls.push_back({call.function, call.attempt, current_step_});
            options_.watcher(CallStarted{call.function, call.attempt});
        }
    };
    std::visit(Overloaded{
                   [&](const CallStarted& started) { open(started); },
                   [&](const OutputRecord& output) {
                       if (call_open_ &&
                           (options_.keeps_output || output.stream == Stream::observation))
                           story_.calls.back().add(output);
                       options_.watcher(progress);
                   },
                   [&](const CallEnded& ended) {
                       open(ended);
                       call_open_ = false;
                       story_.calls.back().outcome = ended.outcome;
                       options_.watcher(progress);
                   },
               },
               progress);
}

/// A request that was refused, or whose supervisor died, is answered without a CallEnded.
void Life::record_if_unseen(std::size_t calls_before, std::string_view name, Outcome outcome) {
    if (call_open_ && outcome.ending == Ending::not_run)
        outcome.ending = Ending::lost;
    if (call_open_ || story_.calls.size() == calls_before)
        record(CallEnded{.function = std::string(name), .outcome = std::move(outcome)});
}

/// Cancels the request once the interruption is graver than `endured`.
template <typename T>
T Life::await(Ticket ticket, Answer<T>& answer, Interruption endured) {
    constexpr std::chrono::milliseconds glance{20};
    while (!answer.arrives_within(glance))
        if (is_interrupted() && interruption() > endured) {
            client_.cancel(ticket);
            break;
        }
    return answer.take();
}

} // namespace sluarun::cli
