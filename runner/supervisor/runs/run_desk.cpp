#include "runner/supervisor/runs/run_desk.hpp"

#include "protocol/switch_script.hpp"
#include "protocol/text.hpp"
#include "runner/supervisor/runs/run_log.hpp"

namespace sluarun {
namespace {

/// Its setup has not ended, or has left nothing and is about to say so.
bool can_be_joined(const Run& run) {
    const Phase phase = run.life.phase;
    return !run.life.end_requested && !run.life.cancelled &&
           (is_setting_up(phase) || (phase == Phase::erasing && !run.starters.empty()));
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

RunDesk::RunDesk(const Settings& settings, Log& log, RunDriver& driver)
    : settings_(settings), log_(log), driver_(driver) {
    driver_.on_settled = std::bind_front(&RunDesk::settled, this);
}

/// The latest run with this sluid or, without one, of this job.
Run* RunDesk::find(std::uint32_t job_id, Sluid sluid) {
    Run* latest = nullptr;
    for (const RunSerial serial : driver_.runs_of(driver_.job_of(sluid).value_or(job_id)))
        if (Run* run = driver_.find(serial);
            sluid == Sluid::none ? job_id != 0 : run->stored.summary.sluid == sluid)
            latest = run;
    return latest;
}

std::optional<reply::Refused> RunDesk::contradiction(const JobRecord& job) const {
    const auto holder = driver_.job_of(job.sluid());
    if (!holder || holder == job.job_id() || job.job_id() == 0)
        return std::nullopt;
    return reply::Refused{
        formatted("the sluid {} is that of job {}", to_string(job.sluid()), *holder)};
}

/// The run that has ended. A stale notice must not find the run that followed a requeue.
Run* RunDesk::find_ended(const JobRecord& job) {
    if (!job.has("restart_cnt") || driver_.job_of(job.sluid()))
        return find(job.job_id(), job.sluid());
    Run* latest = nullptr;
    for (const RunSerial serial : driver_.runs_of(job.job_id()))
        if (Run* run = driver_.find(serial); job.sluid() == Sluid::none
                                                 ? !is_earlier_run(run->stored, job)
                                                 : is_renamed_run(run->stored, job))
            latest = run;
    return latest;
}

void RunDesk::start(request::StartJob request, const RequesterPointer& requester) {
    const JobRecord& job = request.job;
    if (job.job_id() == 0)
        return requester->answer(reply::Refused{"the job has no job_id"});
    if (auto refusal = contradiction(job))
        return requester->answer(std::move(*refusal));

    Run* latest = find(job.job_id(), Sluid::none);
    if (latest && is_same_run(latest->stored, job)) {
        if (can_be_joined(*latest))
            return enlist(*latest, &Run::starters, requester);
        if (latest->life.phase == Phase::up)
            return requester->answer(recorded_result(*latest));
    }
    if (latest && is_earlier_run(latest->stored, job))
        return requester->answer(
            reply::Refused{formatted("a later run of job {} is open", job.job_id())});

    if (driver_.unanswered_setups() >= ordinary_slots(settings_.max_calls) + settings_.max_queue)
        return requester->answer(reply::Refused{
            formatted("the queue is full (max-queue is {})", settings_.max_queue), true});
    open_run(std::move(request), requester);
}

void RunDesk::open_run(request::StartJob request, const RequesterPointer& requester) {
    JobRecord& job = request.job;
    const std::vector<RunSerial> older = driver_.runs_of(job.job_id());
    const NodeGate::Mark horizon = driver_.gate().latest();
    for (const RunSerial serial : older)
        driver_.tell(serial, RunEvent::end_requested);

    Run& run = driver_.add(make_stored_run(std::move(job), request.spare_sluid), {});
    run.horizon = horizon;
    enlist(run, &Run::starters, requester);
    consider(run.serial);
}

void RunDesk::consider(RunSerial serial) {
    Run* run = driver_.find(serial);
    if (!run || run->life.phase != Phase::waiting)
        return;
    for (const RunSerial older : driver_.runs_of(run->stored.summary.job_id)) {
        if (older == serial)
            break;
        const Run& before = *driver_.find(older);
        if (before.life.phase != Phase::failed)
            return;
        if (before.stored.summary.sluid == run->stored.summary.sluid) {
            run->start_result.message =
                "the run is still set up, as its teardown failed: " + before.stored.summary.message;
            return driver_.tell(serial, RunEvent::start_cancelled);
        }
    }

    const auto blocker = driver_.gate().blocker(run->stored.summary.nodes, run->horizon);
    if (!blocker)
        return driver_.tell(serial, RunEvent::turn_came);
    blocked_.emplace(*blocker, serial);
    if (!run->timer.pending())
        run->timer.start(settings_.sync_timeout, [this, run] {
            log_.note(LogLevel::info,
                      formatted("JobId={} is set up although a teardown is still under way on its "
                                "nodes (sync-timeout)",
                                run->stored.summary.job_id));
            driver_.tell(run->serial, RunEvent::turn_came);
        });
}

void RunDesk::settled(std::uint32_t job_id, std::optional<NodeGate::Mark> mark) {
    std::vector<RunSerial> candidates = driver_.runs_of(job_id);
    if (mark) {
        const auto [first, last] = blocked_.equal_range(*mark);
        std::for_each(first, last, [&](const auto& entry) { candidates.push_back(entry.second); });
        blocked_.erase(first, last);
    }
    for (const RunSerial serial : candidates)
        consider(serial);
}

void RunDesk::complete(request::CompleteJob request, const RequesterPointer& requester) {
    if (auto refusal = contradiction(request.job))
        return requester->answer(std::move(*refusal));
    Run* run = find_ended(request.job);
    if (!run) {
        const Run* other = find(request.job.job_id(), Sluid::none);
        return requester->answer(CompleteResult{
            .sluid = request.job.sluid(),
            .message = other ? "its open run is " + to_string(other->stored.summary.sluid) : ""});
    }
    if (request.only_if_owed && run->life.phase <= Phase::up)
        return requester->answer(reply::Refused{
            formatted("no teardown is owed: the run is {}", to_string(run->stored.summary.state))});
    if (request.job.sluid() != run->stored.summary.sluid)
        requester->matched(run->stored.summary.sluid);
    if (!request.only_if_owed)
        run->job_at_end = std::move(request.job);
    enlist(*run, &Run::completers, requester);
    driver_.tell(run->serial,
                 request.only_if_owed ? RunEvent::retry_requested : RunEvent::end_requested,
                 request.held);
}

void RunDesk::enlist(Run& run, std::vector<RequesterPointer> Run::* list,
                     const RequesterPointer& requester) {
    (run.*list).push_back(requester);
    requester->on_cancel = [this, serial = run.serial, list, who = requester.get()] {
        cancel(serial, list, *who);
    };
}

void RunDesk::cancel(RunSerial serial, std::vector<RequesterPointer> Run::* list,
                     Requester& requester) {
    Run& run = *driver_.find(serial);
    const bool is_start = list == &Run::starters;
    const bool only_waits = !is_start && is_setting_up(run.life.phase);
    if ((run.*list).size() == 1 && !only_waits)
        return driver_.tell(serial,
                            is_start ? RunEvent::start_cancelled : RunEvent::teardown_cancelled);

    // The work goes on for the others; only this request leaves.
    const RunSummary& summary = run.stored.summary;
    if (is_start)
        requester.answer(
            StartResult{summary.sluid, slurm_error, {}, true, Ending::cancelled, "cancelled"});
    else
        requester.answer(CompleteResult{summary.sluid, slurm_error, settings_.drain_on_failure,
                                        summary.nodes, "cancelled"});
    std::erase_if(run.*list, [&](const RequesterPointer& one) { return one.get() == &requester; });
}

void RunDesk::forget(Sluid sluid, const RequesterPointer& requester) {
    Run* run = find(0, sluid);
    if (!run)
        return requester->answer(reply::Refused{"there is no run " + to_string(sluid)});
    RunLife afterwards = run->life;
    if (advance(afterwards, RunEvent::forgotten, {}).empty())
        return requester->answer(reply::Refused{
            formatted("a call of the run {} is under way; wait for its end", to_string(sluid))});
    const auto job = job_of(run->stored);
    StoredRun& stored = run->stored;
    stored.summary.message = "dropped by an admin, without a teardown";
    RunLogLine{"forget", stored.summary, stored.jobinfo_frame, job ? owner_of(*job) : "?"}.write(
        log_);
    run->forgetters.push_back(requester);
    driver_.tell(run->serial, RunEvent::forgotten);
}

void RunDesk::recover(StoredRun stored) {
    using namespace std::chrono;
    const RunLife life = recovered_life(stored.summary.state);
    if (stored.summary.state == RunState::setting_up)
        stored.summary.message = "the setup was cut off by a restart";
    stored.summary.state = *public_state(life.phase);
    const Duration age =
        system_clock::now().time_since_epoch() - milliseconds(stored.summary.since);

    Run& run = driver_.add(std::move(stored), life);
    run.began -= std::max(age, Duration::zero());
    driver_.announce(run);
    if (life.phase == Phase::abandoned)
        driver_.tell(run.serial, RunEvent::timer_fired);
}

RunSerial RunDesk::list(RunSerial cursor, std::vector<RunDetail>& page) const {
    std::size_t bytes = 0;
    for (auto next = driver_.all().upper_bound(cursor); next != driver_.all().end(); ++next) {
        const StoredRun& stored = next->second.stored;
        if (next->second.life.phase == Phase::erasing)
            continue;
        auto jobinfo = unpack_jobinfo_frame(stored.jobinfo_frame);
        page.push_back({stored.summary, jobinfo ? std::move(*jobinfo) : std::nullopt});
        bytes += sizeof(RunDetail) + stored.summary.nodes.size() + stored.summary.message.size() +
                 stored.jobinfo_frame.size();
        if (bytes > mebibyte)
            return next->first;
    }
    return 0;
}

} // namespace sluarun
