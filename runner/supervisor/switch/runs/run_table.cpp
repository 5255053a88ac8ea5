#include "runner/supervisor/switch/runs/run_table.hpp"

#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "protocol/kinds/switch/job_end.hpp"
#include "protocol/kinds/switch/owner_text.hpp"
#include "runner/supervisor/switch/runs/run_log.hpp"

namespace sluarun {
namespace {

using namespace std::chrono_literals;

// The host normally ends a failed job at once, and then holds its nodes for the teardown.
constexpr Duration host_grace = 2s;
constexpr Duration brief_wait = 100ms;
constexpr Duration longest_back_off = 30s;

} // namespace

RunTable::RunTable(Loop& loop, const Settings& settings, Log& log, Journal& journal,
                   Dispatcher& dispatcher, SiteScript& script)
    : loop_(loop), settings_(settings), log_(log), journal_(journal), dispatcher_(dispatcher),
      script_(script), health_(loop, settings, log, script.source()), waiting_(loop, settings) {
    pools_.on_change = std::bind_front(&Journal::note_freed, &journal_);
    health_.on_change = [this] { obstacles_changed(); };
    health_.is_paused = [this] { return pause_.has_value(); };
    waiting_.on_turn = [this](RunSerial serial) { turn_came(runs_.at(serial)); };
}

Run& RunTable::add(StoredRun&& stored, RunLife life) {
    const RunSerial serial = ++last_serial_;
    by_job_[stored.summary.job_id].push_back(serial);
    job_by_sluid_.emplace(stored.summary.sluid, stored.summary.job_id);
    Run& run = runs_.try_emplace(runs_.end(), serial, loop_, serial, std::move(stored))->second;
    run.life = life;
    run.began = run.queued_at = Clock::now();
    take_on_leases(run);
    if (is_setting_up(life.phase)) {
        run.start_result = unstarted_result();
        run.stored.script_had_teardown = script_.facts().defines(switch_function::job_complete);
        ++unanswered_setups_;
    }
    recount(run);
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
        return serial > run.serial && life.phase != Phase::queued && !has_failed(life);
    });
}

Circumstances RunTable::circumstances(const Run& run) const {
    return {.retries = settings_.retries,
            .script_blocks = blocks_completion(script_.facts()),
            .is_wanted = !run.starts.empty(),
            .must_wait = run.must_wait,
            .out_of_patience = run.life.raised &&
                               waiting_.unpaused_time() - run.undoing_began >= settings_.patience,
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
        note_new_phase(run, before, notice.event);

    // Hosts must know of a change before they get the answer that follows from it.
    if (const auto state = public_state(phase); state && state != public_state(before)) {
        run.stored.summary.state = *state;
        announce(run);
    }
    if (phase == Phase::closed && run.announced)
        on_change(reply::RunClosed{run.stored.summary.sluid, run.stored.summary.job_id}, 0);
    recount(run);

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

void RunTable::note_new_phase(Run& run, Phase before, RunEvent event) {
    const Phase phase = run.life.phase;
    RunSummary& summary = run.stored.summary;
    run.timer.cancel();
    if (std::exchange(summary.is_waiting, false) && event == RunEvent::turn_came)
        summary.message.clear();
    summary.setup_raised = run.life.raised;
    if (phase < Phase::recording_jobinfo || phase == Phase::teardown ||
        phase == Phase::teardown_wait) {
        waiting_.interrupt(run.serial);
    } else {
        waiting_.forget(run.serial);
        run.delays = 0;
    }

    unanswered_setups_ += int{is_setting_up(phase)} - int{is_setting_up(before)};
    if (is_setting_up(before) && !is_setting_up(phase))
        run.stored.setup_cause = run.start_result.message;
    if (phase == Phase::recording_teardown && !run.is_recovered)
        run.undoing_began = waiting_.unpaused_time();
    if (phase == Phase::recording_teardown && !run.mark && !run.life.raised)
        run.mark = teardowns_.enter(summary.nodes);
    if (phase == Phase::failed && run.life.cancelled) {
        run.teardown_code = slurm_error;
        summary.message = "cancelled";
    }
    if (phase == Phase::failed && !summary.failed_since)
        summary.failed_since = Clock::since_1970().count();

    if (phase < Phase::erasing || before == Phase::erasing)
        return;
    const bool has_succeeded = event == RunEvent::teardown_succeeded;
    const char* verdict = is_setting_up(before)          ? ""
                          : event == RunEvent::forgotten ? CallVerdict::forgotten
                          : has_succeeded                ? CallVerdict::ok
                                                         : CallVerdict::failed;
    on_closing(run.stored, {verdict, is_setting_up(before) ? "" : run.teardown_cause});
}

void RunTable::recount(Run& run) {
    const RunSummary& summary = run.stored.summary;
    const bool is_open = run.life.phase < Phase::erasing;
    tally_.replace(run.tallied, is_open
                                    ? RunTally::Tallied{shown_state(summary), summary.failed_since}
                                    : RunTally::Tallied{});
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
        return erase(run);
    case RunAction::run_setup:
        return run_setup(run);
    case RunAction::run_teardown:
        return run_teardown(run);
    case RunAction::wait_out_trouble:
        return wait_out_trouble(run);
    case RunAction::wait_to_heal:
        ++run.failed_teardowns;
        return wait_to_heal(run);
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
        return log_about(
            log_, LogLevel::error, run.stored.summary,
            formatted("JobId={} sluid={}: giving up on the teardown of a setup that {}, after {} s "
                      "(patience); the fabric may still hold what that setup made",
                      run.stored.summary.job_id, to_string(run.stored.summary.sluid),
                      run.life.leftover == Leftover::unfinished ? "failed" : "raised an error",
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
        result.for_owner = failure_for_owner({});
        result.message = run.stored.summary.message = written.error().message;
    }
    tell(run.serial, written ? RunEvent::recorded : RunEvent::record_failed);
}

void RunTable::wait(Run& run, Duration delay) {
    run.timer.start(delay, [this, serial = run.serial] { tell(serial, RunEvent::timer_fired); });
}

void RunTable::answer_start(Run& run) {
    StartResult result = std::exchange(run.start_result, {});
    result.sluid = run.stored.summary.sluid;
    if (run.life.leftover == Leftover::unfinished)
        (run.life.raised ? result.failed_after_waiting : result.teardown_needed) = true;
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
