#include "runner/supervisor/switch/runs/run_table.hpp"

#include "protocol/base/base64.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "protocol/kinds/switch/job_end.hpp"
#include "runner/supervisor/switch/runs/run_log.hpp"
#include "runner/supervisor/switch/runs/run_observer.hpp"

namespace sluarun {
namespace {

using namespace std::chrono_literals;

// The host normally ends a failed job at once, and then holds its nodes for the teardown.
constexpr Duration host_grace = 2s;
constexpr Duration brief_wait = 100ms;
constexpr Duration longest_back_off = 30s;

RunEvent event_of_teardown(const Outcome& outcome) {
    if (outcome.ending == Ending::lost || outcome.ending == Ending::not_run)
        return RunEvent::teardown_lost;
    if (outcome.ending == Ending::cancelled)
        return RunEvent::teardown_stopped;
    const int code = judge_teardown(outcome);
    if (code == slurm_eagain)
        return RunEvent::teardown_asked_again;
    return code == slurm_success ? RunEvent::teardown_succeeded : RunEvent::teardown_failed;
}

std::string cause_of(const Outcome& outcome) {
    constexpr std::size_t longest = 1024;
    return std::string(cut_to(describe(outcome), longest));
}

Call call_for(const Run& run, Invocation invocation) {
    return {.invocation = std::move(invocation),
            .job_id = run.stored.summary.job_id,
            .sluid = run.stored.summary.sluid};
}

} // namespace

RunTable::RunTable(Loop& loop, const Settings& settings, Log& log, Journal& journal,
                   Dispatcher& dispatcher, SiteScript& script)
    : loop_(loop), settings_(settings), log_(log), journal_(journal), dispatcher_(dispatcher),
      script_(script) {}

Run& RunTable::add(StoredRun&& stored, RunLife life) {
    const RunSerial serial = ++last_serial_;
    by_job_[stored.summary.job_id].push_back(serial);
    job_by_sluid_.emplace(stored.summary.sluid, stored.summary.job_id);
    Run& run = runs_.try_emplace(runs_.end(), serial, loop_, serial, std::move(stored))->second;
    run.life = life;
    run.began = Clock::now();
    if (is_setting_up(life.phase)) {
        run.start_result = {.code = slurm_error,
                            .message = "cancelled before the setup began",
                            .why_not_run = NotRun::withdrawn};
        run.stored.script_had_teardown = script_.facts().defines(switch_function::job_complete);
        ++unanswered_setups_;
    }
    return run;
}

Run* RunTable::find(RunSerial serial) {
    const auto found = runs_.find(serial);
    return found == runs_.end() ? nullptr : &found->second;
}

std::vector<RunSerial> RunTable::runs_of(std::uint32_t job_id) const {
    const auto found = by_job_.find(job_id);
    return found == by_job_.end() ? std::vector<RunSerial>() : found->second;
}

std::optional<std::uint32_t> RunTable::job_of(Sluid sluid) const {
    const auto found = job_by_sluid_.find(sluid);
    return found == job_by_sluid_.end() ? std::nullopt : std::optional(found->second);
}

bool RunTable::has_live_successor(const Run& run) const {
    return std::ranges::any_of(by_job_.at(run.stored.summary.job_id), [&](RunSerial serial) {
        const RunLife& life = runs_.at(serial).life;
        return serial > run.serial && life.phase != Phase::waiting && !has_failed(life);
    });
}

Circumstances RunTable::circumstances(const Run& run) const {
    return {.retries = settings_.retries,
            .script_blocks = blocks_completion(script_.facts()),
            .is_wanted = !run.starts.empty(),
            .out_of_patience = run.life.raised && Clock::now() - run.began >= settings_.patience,
            .has_live_successor = run.life.raised && has_live_successor(run)};
}

void RunTable::tell(RunSerial serial, RunEvent event, std::optional<bool> host_holds) {
    // An action can cause the next event at once. That one waits until this one is done.
    notices_.push_back({serial, event, host_holds});
    if (notices_.size() > 1)
        return;
    for (; !notices_.empty(); notices_.pop_front())
        if (Run* run = find(notices_.front().serial))
            deliver(*run, notices_.front());
}

void RunTable::deliver(Run& run, const Notice& notice) {
    Circumstances now = circumstances(run);
    now.host_holds = notice.host_holds;
    const Phase before = run.life.phase;
    const std::vector<RunAction> actions = advance(run.life, notice.event, now);
    const Phase phase = run.life.phase;
    if (phase != before)
        run.timer.cancel();
    unanswered_setups_ += int{is_setting_up(phase)} - int{is_setting_up(before)};
    if (phase == Phase::failed && before != Phase::failed && run.life.cancelled) {
        run.teardown_code = slurm_error;
        run.stored.summary.message = "cancelled";
    }
    if (phase == Phase::recording_teardown && !run.mark && !run.life.raised)
        run.mark = teardowns_.enter(run.stored.summary.nodes);

    // Hosts must know of a change before they get the answer that follows from it.
    if (const auto state = public_state(phase); state && state != public_state(before)) {
        run.stored.summary.state = *state;
        announce(run);
    }
    if (phase == Phase::closed && run.announced)
        on_change(reply::RunClosed{run.stored.summary.sluid, run.stored.summary.job_id}, 0);

    const bool settled = phase != before && (has_failed(run.life) || phase == Phase::closed);
    const std::uint32_t job_id = run.stored.summary.job_id;
    const auto mark = settled ? std::exchange(run.mark, std::nullopt) : std::nullopt;
    if (mark)
        teardowns_.leave(*mark);
    for (const RunAction action : actions)
        perform(run, action);
    if (settled)
        on_settled(job_id, mark);
}

void RunTable::announce(Run& run) {
    run.announced = true;
    const bool own_setup = is_setting_up(run.life.phase) && !run.starters.empty();
    on_change(run.stored.summary, own_setup ? run.starters.front()->origin : 0);
}

void RunTable::perform(Run& run, RunAction action) {
    switch (action) {
    case RunAction::record:
        return record(run);
    case RunAction::note:
        return journal_.put(run.stored);
    case RunAction::erase:
        return journal_.erase(run.stored.summary.sluid, await_write(run));
    case RunAction::run_setup:
        return run_setup(run);
    case RunAction::run_teardown:
        return run_teardown(run);
    case RunAction::stop_call:
        return dispatcher_.cancel(run.call);
    case RunAction::drop_call:
        dispatcher_.withdraw(run.call, "not run: its host no longer waits");
        return;
    case RunAction::wait_for_host:
    case RunAction::wait_retry_interval:
    case RunAction::wait_briefly:
    case RunAction::back_off:
        return wait(run, delay_of(action, run));
    case RunAction::report_postponing:
        run.teardown_code = slurm_error;
        run.stored.summary.message = "postponed until the job's next run has ended";
        return;
    case RunAction::report_giving_up:
        return log_.note(LogLevel::error,
                         formatted("JobId={} sluid={}: giving up on the teardown of a setup that "
                                   "raised an error, after {} s (patience); the fabric may still "
                                   "hold what that setup made",
                                   run.stored.summary.job_id, to_string(run.stored.summary.sluid),
                                   decimal(to_seconds(settings_.patience))));
    case RunAction::answer_start:
        return answer_start(run);
    case RunAction::answer_complete:
        return answer_complete(run);
    case RunAction::retire:
        return retire(run);
    }
}

Duration RunTable::delay_of(RunAction action, const Run& run) const {
    if (action == RunAction::back_off)
        return std::min<Duration>(500ms * (1 << std::min(run.life.attempt, 8U)), longest_back_off);
    if (action == RunAction::wait_retry_interval)
        return settings_.retry_interval;
    return action == RunAction::wait_for_host ? host_grace : brief_wait;
}

void RunTable::record(Run& run) {
    // The script is read while the journal is written, for the call that follows.
    run.write_began = Clock::now();
    if (run.life.phase != Phase::recording_jobinfo)
        script_.source().look();

    // Once its jobinfo is durable a run is up, though nobody may be told so before.
    const RunState shown = run.stored.summary.state;
    if (run.life.phase == Phase::recording_jobinfo)
        run.stored.summary.state = RunState::up;
    journal_.put(run.stored, await_write(run));
    run.stored.summary.state = shown;
}

/// A setup needs its write, and waits for it until its deadline. All else goes on without.
Journal::Written RunTable::await_write(Run& run) {
    const bool has_jobinfo = run.life.phase == Phase::recording_jobinfo;
    Duration patience = journal_.has_stalled() ? Duration::zero() : stall_after;
    if (is_setting_up(run.life.phase))
        patience = std::max(run.deadline - Clock::now(), has_jobinfo ? patience : 0s);
    if (journal_.is_on_disk())
        run.timer.start(patience, [this, &run, has_jobinfo] {
            const std::string cause = "the journal was not written in time";
            write_ended(
                run, Error{has_jobinfo ? cause : not_run_in_time(settings_.queue_timeout, cause)});
        });
    return [this, serial = run.serial, write = ++run.write](const Result<>& written) {
        if (Run* waiting = find(serial); waiting && waiting->write == write)
            write_ended(*waiting, written);
    };
}

void RunTable::write_ended(Run& run, const Result<>& written) {
    ++run.write;
    if (!written && is_setting_up(run.life.phase)) {
        StartResult& result = run.start_result;
        result.teardown_needed = run.life.phase == Phase::recording_jobinfo;
        result.why_not_run = result.teardown_needed ? NotRun::none : NotRun::journal;
        result.code = slurm_error;
        result.jobinfo = std::nullopt;
        result.message = run.stored.summary.message = written.error().message;
    }
    tell(run.serial, written ? RunEvent::recorded : RunEvent::record_failed);
}

void RunTable::wait(Run& run, Duration delay) {
    run.timer.start(delay, [this, serial = run.serial] { tell(serial, RunEvent::timer_fired); });
}

void RunTable::run_setup(Run& run) {
    JobRecord job = *sluarun::job_of(run.stored);
    const std::string owner = owner_of(job);
    run.call = script_.source().submit(
        {.call = call_for(run, setup_invocation(std::move(job))),
         .observer = std::make_shared<RunObserver>(run.starters),
         .deadline = run.deadline,
         .starting =
             [this, &run](const Script& script) {
                 run.stored.script_had_teardown |=
                     script.facts.defines(switch_function::job_complete);
                 if (journal_.has_store())
                     for (const RequesterPointer& starter : run.starters)
                         starter->matched(run.stored.summary.sluid);
             },
         .done = [this, &run, owner](const Outcome& outcome) { setup_ended(run, owner, outcome); }},
        run.write_began);
}

void RunTable::setup_ended(Run& run, std::string_view owner, const Outcome& outcome) {
    SetupVerdict verdict = judge_setup(outcome);
    const bool managed = verdict.succeeded && verdict.jobinfo;
    // The frame as the script's child packed it: packing again would scale its floats twice.
    if (managed)
        run.stored.jobinfo_frame = decode_base64(outcome.response)->substr(1);
    run.deadline += outcome.elapsed;
    run.stored.script_had_teardown |=
        std::ranges::contains(outcome.defined, switch_function::job_complete);
    run.stored.summary.message = verdict.succeeded ? "" : cause_of(outcome);
    run.start_result = {.code = verdict.succeeded ? slurm_success : slurm_error,
                        .jobinfo = std::move(verdict.jobinfo),
                        .teardown_needed = verdict.teardown_needed,
                        .ending = outcome.ending,
                        .message = run.stored.summary.message,
                        .why_not_run = outcome.why_not_run};
    const RunLogLine line{"setup", run.stored.summary, run.stored.jobinfo_frame, owner};

    run.stored.summary.setup_raised = run.start_result.has_raised();
    const RunEvent unmanaged = verdict.teardown_needed           ? RunEvent::setup_left_unknown
                               : run.stored.summary.setup_raised ? RunEvent::setup_raised
                                                                 : RunEvent::setup_left_nothing;
    tell(run.serial, managed ? RunEvent::setup_gave_jobinfo : unmanaged);
    line.write(log_);
}

void RunTable::run_teardown(Run& run) {
    auto job = sluarun::job_of(run.stored);
    const auto jobinfo = unpack_jobinfo_frame(run.stored.jobinfo_frame);
    if (!job || !jobinfo)
        return teardown_ended(run, "?",
                              Outcome::of(Ending::error, "the run's journal entry is damaged"));
    const std::string owner = owner_of(*job);
    const auto retry_delay = [this, &run](const Outcome& outcome) -> std::optional<Duration> {
        RunLife next = run.life;
        const auto actions = advance(next, event_of_teardown(outcome), circumstances(run));
        if (next.phase != Phase::retry_wait || next.raised) // Nobody waits for the latter's next.
            return std::nullopt;
        return delay_of(actions.back(), run);
    };
    Call call = call_for(run, teardown_invocation(job_for_teardown(std::move(*job), run.job_at_end),
                                                  *jobinfo, run.life.attempt));
    call.urgent = true;
    const bool had_teardown = run.stored.script_had_teardown;
    run.call = script_.source().submit(
        {.call = std::move(call),
         .observer = std::make_shared<RunObserver>(run.completers, retry_delay),
         .script = [this, had_teardown] { return script_.for_teardown(had_teardown); },
         .done =
             [this, &run, owner, had_teardown](Outcome outcome) {
                 // To have no teardown is a success only for a script that is known to have none.
                 if (outcome.ending == Ending::undefined &&
                     (had_teardown || !script_.source().good()))
                     outcome = Outcome::of(Ending::load_failed,
                                           gone_missing(switch_function::job_complete));
                 teardown_ended(run, owner, outcome);
             }},
        run.life.attempt == 1 ? run.write_began : Clock::now());
}

void RunTable::teardown_ended(Run& run, std::string_view owner, const Outcome& outcome) {
    run.teardown_code = judge_teardown(outcome);
    std::string& message = run.stored.summary.message;
    message = run.teardown_code == slurm_success ? "" : cause_of(outcome);
    if (run.teardown_code == slurm_eagain && !run.life.raised) {
        const bool held = is_held(run.life, circumstances(run));
        message += may_retry(run.life, circumstances(run)) ? " (EAGAIN)"
                   : held ? " (EAGAIN), with no retries left"
                          : " (EAGAIN), which is not retried unless the nodes are held";
    }
    const RunLogLine line{"teardown", run.stored.summary, run.stored.jobinfo_frame, owner};
    tell(run.serial, event_of_teardown(outcome));
    line.write(log_);
}

void RunTable::answer_start(Run& run) {
    StartResult result = std::exchange(run.start_result, {});
    result.sluid = run.stored.summary.sluid;
    for (const RequesterPointer& starter : std::exchange(run.starters, {}))
        starter->answer(result);
}

void RunTable::answer_complete(Run& run) {
    const RunSummary& summary = run.stored.summary;
    const bool was_given_up =
        run.life.raised && run.teardown_code != slurm_success && run.forgetters.empty();
    const bool failed = run.life.phase == Phase::failed || was_given_up;
    const CompleteResult result{.sluid = summary.sluid,
                                .code = failed ? run.teardown_code : slurm_success,
                                .drain = failed && settings_.drain_on_failure && !run.life.raised,
                                .nodes = summary.nodes,
                                .message =
                                    failed || !run.forgetters.empty() ? summary.message : ""};
    for (const RequesterPointer& completer : std::exchange(run.completers, {}))
        completer->answer(result);
}

void RunTable::retire(Run& run) {
    for (const RequesterPointer& forgetter : run.forgetters)
        forgetter->answer(reply::Done{});
    job_by_sluid_.erase(job_by_sluid_.find(run.stored.summary.sluid));
    const auto siblings = by_job_.find(run.stored.summary.job_id);
    std::erase(siblings->second, run.serial);
    if (siblings->second.empty())
        by_job_.erase(siblings);
    runs_.erase(RunSerial{run.serial});
}

} // namespace sluarun
