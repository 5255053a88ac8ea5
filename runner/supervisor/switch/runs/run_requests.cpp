#include "runner/supervisor/switch/runs/run_requests.hpp"

#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "protocol/kinds/switch/owner_text.hpp"
#include "runner/supervisor/switch/runs/run_log.hpp"

namespace sluarun {
namespace {

bool can_be_joined(const RunLife& life) {
    return life.phase == Phase::up || (life.phase == Phase::abandoned && life.unwanted) ||
           (is_setting_up(life.phase) && !life.end_requested && !life.cancelled);
}

/// Whether a request is about an earlier start than this run's. Where the job does not say, it is
/// if it was made before a start that has the run.
bool is_stale(const JobRecord& job, RequestTime made_at, const Run& run) {
    if (const auto order = compare_starts(job, run.stored); std::is_neq(order))
        return std::is_lt(order);
    return !run.starts.empty() && made_at < *run.starts.rbegin();
}

/// Takes the start off the run, and says whether no other keeps that up.
bool is_given_up(Run& run, const request::Withdraw& request) {
    const bool had_it = run.starts.erase(request.start_made_at) > 0;
    // An undo speaks for the earlier starts too, but never for a later one.
    if (had_it && request.at_once)
        return run.starts.upper_bound(request.start_made_at) == run.starts.end();
    const bool is_named = run.stored.summary.sluid == request.sluid;
    if (!run.is_recovered)
        return run.starts.empty() && (had_it || is_named);
    // A start from before the restart may have it, unless that was this one. The journal's time of
    // the run's beginning is rounded down.
    const bool has_opened_it = is_named && Clock::time_point(request.start_made_at) <
                                               run.began + std::chrono::milliseconds(2);
    return run.starts.empty() && has_opened_it;
}

StartResult recorded_result(const Run& run) {
    auto jobinfo = unpack_jobinfo_frame(run.stored.jobinfo_frame);
    if (!jobinfo)
        return {.sluid = run.stored.summary.sluid,
                .code = slurm_error,
                .teardown_needed = true,
                .message = "the run's journal entry is damaged"};
    return {.sluid = run.stored.summary.sluid,
            .jobinfo = std::move(*jobinfo),
            .ending = Ending::returned};
}

} // namespace

RunRequests::RunRequests(const Settings& settings, Log& log, Journal& journal, RunTable& runs)
    : settings_(settings), log_(log), journal_(journal), runs_(runs) {
    runs_.on_settled = std::bind_front(&RunRequests::settled, this);
}

/// The latest run with this sluid or, without one, of this job.
Run* RunRequests::find(std::uint32_t job_id, Sluid sluid) {
    Run* latest = nullptr;
    for (const RunSerial serial : runs_.runs_of(runs_.job_of(sluid).value_or(job_id)))
        if (Run* run = runs_.find(serial);
            sluid == Sluid::none ? job_id != 0 : run->stored.summary.sluid == sluid)
            latest = run;
    return latest;
}

std::optional<reply::Refused> RunRequests::contradiction(std::uint32_t job_id, Sluid sluid) const {
    const auto holder = runs_.job_of(sluid);
    if (!holder || holder == job_id || job_id == 0)
        return std::nullopt;
    return reply::Refused{formatted("the sluid {} is that of job {}", to_string(sluid), *holder)};
}

/// The run that has ended. A stale notice must not find a run that followed it.
Run* RunRequests::find_ended(const JobRecord& job, RequestTime made_at) {
    const auto named_job = runs_.job_of(job.sluid());
    const auto is_meant = [&](const Run& run) {
        if (named_job) // The name outranks the job's other fields.
            return run.stored.summary.sluid == job.sluid() && !is_stale({}, made_at, run);
        if (job.sluid() != Sluid::none && !is_renamed_run(run.stored, job))
            return false;
        return job.job_id() != 0 && !is_stale(job, made_at, run);
    };
    Run* latest = nullptr;
    for (const RunSerial serial : runs_.runs_of(named_job.value_or(job.job_id())))
        if (Run* run = runs_.find(serial); is_meant(*run))
            latest = run;
    return latest;
}

void RunRequests::start(request::StartJob request, const RequesterPointer& requester) {
    requester->waited = request.waited;
    const JobRecord& job = request.job;
    const Sluid name = job.sluid() == Sluid::none ? request.spare_sluid : job.sluid();
    if (job.job_id() == 0 || name == Sluid::none)
        return requester->answer(
            reply::Refused{job.job_id() == 0 ? "the job has no job_id" : "the run has no name"});
    if (auto refusal = contradiction(job.job_id(), name))
        return requester->answer(std::move(*refusal));

    Run* latest = find(job.job_id(), Sluid::none);
    if (latest && is_same_run(latest->stored, job) && can_be_joined(latest->life))
        return join(*latest, requester);
    // A start that does not count its restarts is its job's first.
    const bool is_first_again = latest && !job.has("restart_cnt") &&
                                latest->stored.summary.restart_count > 0 &&
                                std::is_eq(compare_starts(job, latest->stored));
    if (latest && (is_first_again || is_stale(job, requester->made_at, *latest)))
        return requester->answer(
            reply::Refused{formatted("a later run of job {} is open", job.job_id())});

    if (runs_.unanswered_setups() >= ordinary_slots(settings_.max_calls) + settings_.max_queue)
        return requester->answer(reply::Refused{
            formatted("the queue is full (max-queue is {})", settings_.max_queue), true});
    open_run(std::move(request), requester);
}

void RunRequests::join(Run& run, const RequesterPointer& requester) {
    // A host that has gone never got the run, so its start must not outweigh this one's cancel.
    std::erase_if(run.starters, [&](const RequesterPointer& starter) {
        if (starter->has_left())
            run.starts.erase(starter->made_at);
        return starter->has_left();
    });
    run.starts.insert(requester->made_at);
    if (run.life.phase == Phase::up)
        return requester->answer(recorded_result(run));
    enlist(run, &Run::starters, requester);
    if (run.life.phase == Phase::abandoned) {
        run.start_result = recorded_result(run);
        run.stored.summary.message.clear();
        run.deadline = deadline_of(*requester);
        runs_.tell(run.serial, RunEvent::start_repeated);
    }
}

Clock::time_point RunRequests::deadline_of(const Requester& start) const {
    return Clock::time_point(start.made_at) + start.waited + settings_.queue_timeout;
}

void RunRequests::open_run(request::StartJob request, const RequesterPointer& requester) {
    JobRecord& job = request.job;
    const std::vector<RunSerial> older = runs_.runs_of(job.job_id());
    const TeardownsByNode::Mark horizon = runs_.teardowns().latest();
    for (const RunSerial serial : older)
        runs_.tell(serial, RunEvent::end_requested);

    Run& run = runs_.add(make_stored_run(std::move(job), request.spare_sluid), {});
    run.horizon = horizon;
    run.starts.insert(requester->made_at);
    run.deadline = deadline_of(*requester);
    enlist(run, &Run::starters, requester);
    consider(run.serial);
}

void RunRequests::consider(RunSerial serial) {
    Run* run = runs_.find(serial);
    if (run && run->life.phase == Phase::postponed)
        return runs_.tell(serial, RunEvent::turn_came);
    if (!run || run->life.phase != Phase::queued || runs_.waiting().awaits_admission(serial))
        return;
    if (!runs_.waiting().admits(serial))
        return runs_.hold_back(*run);
    for (const RunSerial older : runs_.runs_of(run->stored.summary.job_id)) {
        if (older == serial)
            break;
        const Run& before = *runs_.find(older);
        if (!has_failed(before.life))
            return fail_at_deadline(*run, "an earlier run of the job was still being torn down",
                                    older);
        if (before.stored.summary.sluid == run->stored.summary.sluid) {
            run->start_result.why_not_run = NotRun::earlier_teardown;
            run->start_result.for_owner = failure_for_owner({});
            run->start_result.message =
                "the run is still set up, as its teardown failed: " + before.stored.summary.message;
            return runs_.tell(serial, RunEvent::start_cancelled);
        }
    }

    const auto blocker = runs_.teardowns().blocker(run->stored.summary.nodes, run->horizon);
    if (!blocker)
        return runs_.tell(serial, RunEvent::turn_came);
    blocked_.emplace(*blocker, serial);
    // By default the two limits are equal, and the setup is then to go ahead.
    constexpr Duration moment = stall_after / 2;
    const auto due = run->queued_at + settings_.sync_timeout;
    if (due > run->deadline + moment)
        return fail_at_deadline(*run, "a teardown was still under way on its nodes");
    run->timer.start(due - Clock::now(), [=, this] {
        log_about(log_, LogLevel::info, run->stored.summary,
                  formatted("JobId={} is set up although a teardown is still under way on its "
                            "nodes (sync-timeout)",
                            run->stored.summary.job_id));
        run->deadline = std::max(run->deadline, Clock::now() + moment);
        run->horizon = 0;
        consider(run->serial);
    });
}

void RunRequests::fail_at_deadline(Run& run, const char* cause, RunSerial awaited) {
    run.timer.start(run.deadline - Clock::now(), [this, &run, cause, awaited] {
        if (runs_.waiting().has_waited(awaited)) { // Its patience is then the limit.
            run.deadline = Clock::now() + settings_.queue_timeout;
            return consider(run.serial);
        }
        run.start_result.why_not_run = NotRun::earlier_teardown;
        run.start_result.message = not_run_in_time(settings_.queue_timeout, cause);
        run.start_result.for_owner = failure_for_owner({});
        runs_.tell(run.serial, RunEvent::start_cancelled);
    });
}

void RunRequests::settled(std::uint32_t job_id, std::optional<TeardownsByNode::Mark> mark) {
    std::vector<RunSerial> candidates = runs_.runs_of(job_id);
    if (mark) {
        const auto [first, last] = blocked_.equal_range(*mark);
        std::for_each(first, last, [&](const auto& entry) { candidates.push_back(entry.second); });
        blocked_.erase(first, last);
    }
    for (const RunSerial serial : candidates)
        consider(serial);
}

void RunRequests::complete(request::CompleteJob request, const RequesterPointer& requester) {
    if (auto refusal = contradiction(request.job.job_id(), request.job.sluid()))
        return requester->answer(std::move(*refusal));
    Run* run = find_ended(request.job, requester->made_at);
    if (!run && request.unrecorded) {
        auto frame = pack_jobinfo_frame(request.unrecorded->jobinfo);
        if (!frame)
            return requester->answer(frame.error());
        StoredRun stored = make_stored_run(request.job, request.unrecorded->spare_sluid);
        stored.summary.state = RunState::up;
        stored.jobinfo_frame = std::move(*frame);
        take_on(std::move(stored));
        run = find_ended(request.job, requester->made_at);
    }
    // A run that still waits has nothing to tear down, but the one that it waits for may.
    while (run && run->life.phase == Phase::queued && !request.only_if_owed) {
        runs_.tell(run->serial, RunEvent::end_requested);
        run = find_ended(request.job, requester->made_at);
    }
    if (!run) {
        const Run* other = find(request.job.job_id(), Sluid::none);
        return requester->answer(CompleteResult{
            .sluid = request.job.sluid(),
            .message = other ? "its open run is " + to_string(other->stored.summary.sluid) : ""});
    }
    if (request.only_if_owed && run->life.phase <= Phase::up)
        return requester->answer(reply::Refused{
            formatted("no teardown is owed: the run is {}", to_string(run->stored.summary.state))});
    if (request.job.sluid() != run->stored.summary.sluid || request.unrecorded)
        requester->matched(run->stored.summary.sluid);
    if (!request.only_if_owed)
        run->job_at_end = std::move(request.job);
    // The one that cancelled is not made to wait for the teardown that this request gets.
    if (run->life.cancelled && public_state(run->life.phase) == RunState::tearing_down)
        for (const RequesterPointer& earlier : std::vector(run->completers))
            dismiss(*run, &Run::completers, *earlier);
    enlist(*run, &Run::completers, requester);
    runs_.tell(run->serial,
               request.only_if_owed ? RunEvent::retry_requested : RunEvent::end_requested,
               request.held);
}

void RunRequests::enlist(Run& run, std::vector<RequesterPointer> Run::* list,
                         const RequesterPointer& requester) {
    (run.*list).push_back(requester);
    if (run.stored.summary.is_waiting)
        requester->waits(
            {run.stored.summary.message, list == &Run::starters ? run.told_owner : ""});
    requester->on_cancel = [this, serial = run.serial, list, who = requester.get()] {
        cancel(serial, list, *who);
    };
}

void RunRequests::cancel(RunSerial serial, std::vector<RequesterPointer> Run::* list,
                         Requester& requester) {
    Run& run = *runs_.find(serial);
    const bool is_start = list == &Run::starters;
    // The work goes on if another request wants it, or if it is owed whoever asks.
    const bool is_alone =
        is_start ? run.starts.size() <= 1 && run.starters.size() == 1
                 : run.completers.size() == 1 && !is_setting_up(run.life.phase) && !run.life.raised;
    if (is_alone)
        return runs_.tell(serial,
                          is_start ? RunEvent::start_cancelled : RunEvent::teardown_cancelled);
    if (is_start)
        run.starts.erase(requester.made_at);
    dismiss(run, list, requester);
}

void RunRequests::dismiss(Run& run, std::vector<RequesterPointer> Run::* list,
                          Requester& requester) {
    const RunSummary& summary = run.stored.summary;
    if (list == &Run::starters)
        requester.answer(
            StartResult{summary.sluid, slurm_error, {}, true, Ending::cancelled, "cancelled"});
    else
        requester.answer(CompleteResult{summary.sluid, slurm_error,
                                        settings_.drain_on_failure && !run.life.raised,
                                        summary.nodes, "cancelled"});
    std::erase_if(run.*list, [&](const RequesterPointer& one) { return one.get() == &requester; });
}

void RunRequests::withdraw(const request::Withdraw& request, const RequesterPointer& requester) {
    for (const RunSerial serial : runs_.runs_of(request.job_id)) {
        Run* run = runs_.find(serial);
        if (!run || run->life.phase > Phase::abandoned || !is_given_up(*run, request))
            continue;
        if (run->life.phase == Phase::up)
            run->stored.summary.message = "its host did not take the setup's result";
        runs_.tell(serial, RunEvent::start_withdrawn);
        if (request.at_once)
            runs_.tell(serial, RunEvent::end_requested);
    }
    // Until it is answered, the client repeats it to the next supervisor.
    journal_.when_written([requester](const Result<>&) { requester->answer(reply::Done{}); });
}

void RunRequests::forget(request::Forget request, const RequesterPointer& requester) {
    const Sluid sluid = request.sluid;
    Run* run = find(0, sluid);
    if (!run)
        return requester->answer(reply::Refused{"there is no run " + to_string(sluid)});
    RunLife afterwards = run->life;
    if (advance(afterwards, RunEvent::forgotten, {}).empty())
        return requester->answer(reply::Refused{
            formatted("a call of the run {} is under way; wait for its end", to_string(sluid))});
    if (run->life.phase == Phase::up && !request.force)
        return requester->answer(reply::Refused{formatted(
            "job {} may still be running, and no teardown of it has failed. Forgetting it "
            "leaves its network set up for good; give --force to do that",
            run->stored.summary.job_id)});
    StoredRun& stored = run->stored;
    stored.summary.message = "dropped by an admin, without a teardown";
    RunLogLine{"forget", stored.summary, stored.jobinfo_frame}.write(log_);
    run->forgetters.push_back(requester);
    runs_.tell(run->serial, RunEvent::forgotten);
}

void RunRequests::recover(StoredRun stored) {
    using namespace std::chrono;
    const RunLife life = recovered_life(stored.summary);
    stored.summary.is_waiting = false;
    if (stored.summary.state == RunState::setting_up)
        stored.summary.message = stored.setup_cause = "the setup was cut off by a restart";
    if (stored.summary.user.empty()) // An earlier format did not keep it apart.
        stored.summary.user = owner_of(job_of(stored).value_or({}));
    stored.summary.state = *public_state(life.phase);
    const auto now = Clock::since_1970();
    const Duration age = now - std::clamp(milliseconds(stored.summary.since), 0ms, now);

    Run& run = runs_.add(std::move(stored), life);
    run.began -= age;
    run.undoing_began = runs_.waiting().unpaused_time() - age;
    run.is_recovered = true;
    runs_.announce(run);
    if (life.phase == Phase::failed) {
        run.teardown_cause = run.stored.summary.message;
        runs_.wait_to_heal(run);
    }
    if (life.phase == Phase::abandoned)
        runs_.tell(run.serial, RunEvent::timer_fired);
}

void RunRequests::take_on(StoredRun stored) {
    if (runs_.job_of(stored.summary.sluid))
        return;
    journal_.put(stored);
    recover(std::move(stored));
}

RunSerial RunRequests::list(RunSerial cursor, const RunFilter& filter,
                            std::vector<RunDetail>& page) const {
    std::size_t bytes = 0;
    for (auto next = runs_.all().upper_bound(cursor); next != runs_.all().end(); ++next) {
        const StoredRun& stored = next->second.stored;
        if (next->second.life.phase == Phase::erasing || !filter.matches(stored.summary))
            continue;
        auto jobinfo = unpack_jobinfo_frame(stored.jobinfo_frame);
        page.push_back(
            {stored.summary, jobinfo ? std::move(*jobinfo) : std::nullopt, stored.leases});
        bytes += sizeof(RunDetail) + stored.summary.nodes.size() + stored.summary.message.size() +
                 stored.jobinfo_frame.size();
        if (bytes > mebibyte)
            return next->first;
    }
    return 0;
}

} // namespace sluarun
