// The part of RunTable that makes a run's calls, and turns each outcome into an event.
#include "protocol/base/base64.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "protocol/kinds/switch/job_end.hpp"
#include "protocol/kinds/switch/owner_text.hpp"
#include "runner/supervisor/switch/runs/run_log.hpp"
#include "runner/supervisor/switch/runs/run_observer.hpp"
#include "runner/supervisor/switch/runs/run_table.hpp"

namespace sluarun {
namespace {

RunEvent event_of_setup(const SetupVerdict& verdict, const Outcome& outcome) {
    if (verdict.succeeded)
        return verdict.jobinfo ? RunEvent::setup_gave_jobinfo : RunEvent::setup_declined;
    if (verdict.teardown_needed)
        return RunEvent::setup_left_unknown;
    return outcome.ending == Ending::error ? RunEvent::setup_raised : RunEvent::setup_left_nothing;
}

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

Call call_for(const Run& run, Invocation invocation) {
    invocation.leases = run.durable_leases;
    return {.invocation = std::move(invocation),
            .job_id = run.stored.summary.job_id,
            .sluid = run.stored.summary.sluid};
}

} // namespace

void RunTable::run_setup(Run& run) {
    if (!waiting_.admits(run.serial))
        return hold_back(run);
    const auto starting = [this, &run](const Script& script) {
        run.stored.script_had_teardown |= script.facts.defines(switch_function::job_complete);
        run.stored.summary.script_hash = script.hash;
        if (journal_.has_store())
            for (const RequesterPointer& starter : run.starters)
                starter->matched(run.stored.summary.sluid);
    };
    run.call = script_.source().submit(
        {.call = call_for(run, setup_invocation(*sluarun::job_of(run.stored), run.life.attempt)),
         .observer = std::make_shared<RunObserver>(
             run.starters, std::bind_front(&RunTable::delay_asked_by, this, std::cref(run))),
         .deadline = run.deadline,
         .starting = starting,
         .done =
             [this, &run](const Outcome& outcome) {
                 judge(run, outcome,
                       outcome.ending == Ending::undefined ||
                           (outcome.ending == Ending::returned && outcome.code == slurm_success),
                       &RunTable::setup_ended);
             },
         .lender = lender_for(run)},
        run.life.attempt == 1 ? run.write_began : Clock::now());
}

void RunTable::setup_ended(Run& run, const Outcome& outcome) {
    SetupVerdict verdict = judge_setup(outcome);
    const RunEvent event = event_of_setup(verdict, outcome);
    // The frame as the script's child packed it: packing again would scale its floats twice.
    if (event == RunEvent::setup_gave_jobinfo)
        run.stored.jobinfo_frame = decode_base64(outcome.response)->substr(1);
    run.deadline = std::max(run.deadline + outcome.elapsed, Clock::now());
    run.stored.script_had_teardown |=
        std::ranges::contains(outcome.defined, switch_function::job_complete);
    const std::string& cause = run.stored.summary.message =
        verdict.succeeded ? "" : cause_of(outcome);
    const bool is_stopped =
        outcome.ending == Ending::cancelled || outcome.why_not_run == NotRun::withdrawn;
    run.start_result = {.code = verdict.succeeded ? slurm_success : slurm_error,
                        .jobinfo = std::move(verdict.jobinfo),
                        .teardown_needed = verdict.teardown_needed,
                        .ending = outcome.ending,
                        .message = run.must_wait ? "stopped while it waited: " + cause : cause,
                        .why_not_run = outcome.why_not_run};
    if (!run.must_wait && !is_stopped) {
        run.start_result.for_owner =
            verdict.succeeded ? words_for_owner(outcome) : failure_for_owner(outcome);
        tally_.setup_ended(cause);
    }
    const RunLogLine line{"setup", run.stored.summary, run.stored.jobinfo_frame, run.must_wait};
    tell(run.serial, event);
    line.write(log_);
}

void RunTable::run_teardown(Run& run) {
    if (!waiting_.admits(run.serial))
        return hold_back(run);
    auto job = sluarun::job_of(run.stored);
    const auto jobinfo = unpack_jobinfo_frame(run.stored.jobinfo_frame);
    run.must_wait = false;
    if (!job || !jobinfo)
        return teardown_ended(run,
                              Outcome::of(Ending::error, "the run's journal entry is damaged"));
    const bool is_undoing = run.life.phase == Phase::undoing;
    const std::uint32_t attempt = is_undoing ? 1 : run.life.attempt;
    Call call = call_for(run, teardown_invocation(job_for_teardown(std::move(*job), run.job_at_end),
                                                  *jobinfo, attempt));
    call.urgent = true;
    const bool had_teardown = run.stored.script_had_teardown;
    const auto done = [this, &run, had_teardown](Outcome outcome) {
        // To have no teardown is a success only for a script that is known to have none.
        if (outcome.ending == Ending::undefined && (had_teardown || !script_.source().good()))
            outcome = Outcome::of(Ending::load_failed, gone_missing(switch_function::job_complete));
        judge(run, outcome, judge_teardown(outcome) == slurm_success, &RunTable::teardown_ended);
    };
    run.call = script_.source().submit(
        {.call = std::move(call),
         .observer = std::make_shared<RunObserver>(
             is_undoing ? run.starters : run.completers,
             std::bind_front(&RunTable::next_teardown_in, this, std::cref(run))),
         .script = [this, had_teardown] { return script_.for_teardown(had_teardown); },
         .done = done},
        attempt == 1 ? run.write_began : Clock::now());
}

std::optional<Duration> RunTable::next_teardown_in(const Run& run, const Outcome& outcome) const {
    if (run.life.raised) // Nobody waits for its next.
        return std::nullopt;
    if (const auto asked = delay_asked_by(run, outcome))
        return asked;
    RunLife next = run.life;
    const auto actions = advance(next, event_of_teardown(outcome), circumstances(run));
    return next.phase == Phase::retry_wait ? std::optional(delay_of(actions.back(), run))
                                           : std::nullopt;
}

void RunTable::teardown_ended(Run& run, const Outcome& outcome) {
    const int code = judge_teardown(outcome);
    std::string& message = run.stored.summary.message;
    message = code == slurm_success ? "" : cause_of(outcome);
    if (run.life.phase == Phase::undoing) {
        if (code == slurm_success) {
            run.start_result = unstarted_result();
        } else if (!run.must_wait && !run.life.cancelled) {
            run.start_result.message = "it was cut off, and its teardown then failed: " + message;
            run.start_result.for_owner = failure_for_owner(outcome);
        }
        run.deadline = Clock::now() + settings_.queue_timeout;
    } else {
        run.teardown_code = code;
        if (code == slurm_eagain && !run.life.raised && !run.must_wait) {
            const bool held = is_held(run.life, circumstances(run));
            message += may_retry(run.life, circumstances(run)) ? " (EAGAIN)"
                       : held ? " (EAGAIN), with no retries left"
                              : " (EAGAIN), which is not retried unless the nodes are held";
        }
        if (code != slurm_success)
            run.teardown_cause = message;
        else // What it has freed may be what a setup waits for.
            waiting_.hasten_a_setup(first_delay);
    }
    const RunLogLine line{"teardown", run.stored.summary, run.stored.jobinfo_frame, run.must_wait};
    tell(run.serial, event_of_teardown(outcome));
    line.write(log_);
}

} // namespace sluarun
