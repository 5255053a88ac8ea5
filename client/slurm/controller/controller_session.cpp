// The part of ControllerSession that gets the journal, and compares it with Slurm's jobs.
#include "client/slurm/controller/controller_session.hpp"

#include "client/slurm/shared/job_start.hpp"
#include "client/slurm/shared/requests.hpp"
#include "protocol/base/text.hpp"
#include "protocol/settings/key_file.hpp"

#include <ranges>

namespace sluarun::slurm {
namespace {

using namespace std::chrono_literals;

SiteSettings read_settings(const SlurmConfig& config) {
    return with_jobs_remembered(site_settings(config), config.state_save_location);
}

} // namespace

ControllerSession::ControllerSession(const SlurmConfig& config, bool has_taken_control,
                                     Answer answer, ForgottenLaunches::AbortLaunch abort_launch)
    : config_(config), has_taken_control_(has_taken_control), answer_(std::move(answer)),
      settings_(read_settings(config).settings), forgotten_launches_(std::move(abort_launch)) {}

ControllerSession::~ControllerSession() {
    client_.reset();
}

void ControllerSession::begin() {
    ticker_.post([this] { tick(); });
}

void ControllerSession::stop() {
    const std::lock_guard lock(mutex_);
    over_ = true;
    comments_.stop();
    drainer_.stop();
    forgotten_launches_.stop();
    reads_.stop();
}

void ControllerSession::tick() {
    // A slip in sluarun.conf must not cost the cluster its controller, nor need a restart to mend.
    // Only this thread sets the restorer, with the client.
    const auto site = restorer_ ? std::nullopt : std::optional(read_settings(config_));
    const auto last_used = site ? last_state_dir(site->settings, config_.state_save_location) : "";
    // A job should not have to fail for a bad key to be seen.
    Result<> key;
    if (const auto keys = checks_key_ ? read_keys(settings_.key_file, config_.slurm_user)
                                      : std::vector<std::string>();
        !keys)
        key = keys.error();
    guarded([&] {
        if (site)
            open_client(*site, last_used);
        if (outage_ && Clock::now() - outage_->began > settings_.queue_timeout)
            stop_awaiting_journal(JournalState::unavailable);
        if (outage_)
            fail_overdue_setups();
        set_fault("key", key);
        checks_key_ = client_ && has_step_function(client_->script_facts().value_or(ScriptFacts()));
        explain_long_holds();
        ticker_.after(1s, [this] { tick(); });
    })();
}

void ControllerSession::open_client(const SiteSettings& site,
                                    const std::filesystem::path& earlier_state_dir) {
    using Sharing = ClientOptions::Sharing;
    settings_ = for_controller(site.settings, config_.state_save_location);
    holds_.set_drain_on_failure(settings_.drain_on_failure);
    auto client = site.problem ? *site.problem
                               : Client::open({.settings = settings_,
                                               .context = {.cluster = config_.cluster},
                                               .hooks = hooks(),
                                               .sharing = !config_.has_backup  ? Sharing::none
                                                          : has_taken_control_ ? Sharing::takes_over
                                                                               : Sharing::waits,
                                               .earlier_state_dir = earlier_state_dir});
    if (!client) {
        if (outage_->cause != client.error().message)
            log(LogLevel::error,
                formatted("{} fail until this is mended: {}",
                          settings_.jobs == ManagedJobs::all ? "all managed jobs"
                                                             : "jobs with a network",
                          client.error().message));
        return journal_lost(client.error().message, false);
    }
    client_ = std::move(*client);
    outage_ = Outage{};
    restorer_.emplace(client_, config_, comments_);
    if (!settings_.partitions.empty())
        check_partitions();
}

HostHooks ControllerSession::hooks() {
    HostHooks hooks;
    hooks.log = log;
    hooks.list_jobs = []() -> std::optional<std::vector<ListedJob>> {
        auto jobs = list_jobs();
        if (jobs)
            return std::move(*jobs);
        log_error(jobs.error().message);
        return std::nullopt;
    };
    hooks.bad_nodes = guarded([this](const auto& nodes) { drainer_.set_bad_nodes(nodes); });
    hooks.runs_known = guarded([this](const auto& runs) { journal_found(runs); });
    hooks.run_changed = guarded([this](const RunSummary& run) { holds_.run_changed(run); });
    hooks.run_closed =
        guarded([this](Sluid sluid, std::uint32_t job_id) { holds_.run_closed(sluid, job_id); });
    hooks.supervisor_lost =
        guarded([this](const std::string& cause, bool passing) { journal_lost(cause, passing); });
    hooks.call_waits = guarded([this](std::uint32_t job_id, const CallWait& wait) {
        if (const auto start = starts_.find(job_id);
            start != starts_.end() && !wait.for_owner.empty())
            explain_wait(start->second, wait.for_owner);
    });
    return hooks;
}

/// A misspelt name would silently leave its jobs without a setup. An admin may yet create it.
void ControllerSession::check_partitions() {
    reads_.ask(list_partitions, guarded([this](const auto& known) {
                   if (!known)
                       return;
                   Result<> state;
                   for (const std::string& name : settings_.partitions)
                       if (!std::ranges::contains(*known, name))
                           state = Error{formatted(
                               "the partitions setting names {}, but Slurm has no such partition",
                               in_quotes(name))};
                   set_fault("partitions", state);
                   if (!state)
                       ticker_.after(10s, guarded([this] { check_partitions(); }));
               }));
}

void ControllerSession::set_fault(const std::string& subject, const Result<>& state) {
    if (state)
        faults_.erase(subject);
    else if (const std::string& fault = state.error().message;
             std::exchange(faults_[subject], fault) != fault)
        log_error(fault);
    if (client_)
        client_->report_faults({std::from_range, std::views::values(faults_)});
}

void ControllerSession::journal_found(std::vector<RunSummary> runs) {
    ticker_.post([this, state_dir = client_->state_dir()] {
        if (const auto recorded = record_state_dir(state_dir, config_.state_save_location);
            !recorded)
            log_error(recorded.error().message);
    });
    outage_.reset();
    has_seen_journal_ = true;
    started_without_journal_.clear();
    holds_.runs_known(runs);

    std::erase_if(runs, [](const RunSummary& run) { return run.state > RunState::up; });
    if (runs.empty())
        return stop_awaiting_journal(JournalState::known);
    const auto compare = [this, runs = std::move(runs),
                          connection = connection_](const auto& jobs) {
        if (connection != connection_)
            return;
        if (jobs)
            end_stale_runs(runs, *jobs);
        else
            log(LogLevel::error, jobs.error().message + "; runs without a job are torn down later");
        stop_awaiting_journal(JournalState::known);
    };
    reads_.ask(list_running_jobs, guarded(compare));
}

/// A controller that was killed forgets its last seconds, and the nodes of a start that it has
/// forgotten look free. No grace is needed: these runs are older than the list.
void ControllerSession::end_stale_runs(const std::vector<RunSummary>& runs,
                                       const std::vector<JobRecord>& jobs) {
    std::unordered_map<std::uint32_t, const JobRecord*> running;
    for (const JobRecord& job : jobs)
        running.emplace(job.job_id(), &job);
    for (RunSummary run : runs) {
        const auto job = running.find(run.job_id);
        if (ending_jobs_.contains(run.job_id) ||
            (job != running.end() && is_run_of(run, *job->second)))
            continue;
        const JobRecord name = job_naming(run.job_id, run.sluid);
        if (client_->complete_job(name, note_result_of(run)).mode == CompletionMode::sync)
            continue;
        log(LogLevel::info, formatted("JobId={} sluid={} is set up, but Slurm has no such start",
                                      run.job_id, to_string(run.sluid)));
        run.state = RunState::tearing_down;
        holds_.run_changed(run);
    }
}

void ControllerSession::journal_lost(const std::string& cause, bool passing) {
    ++connection_;
    // What was known last still holds, unless another controller may have had the journal since.
    const bool is_known = has_seen_journal_ && !config_.has_backup;
    if (!outage_ && !is_known)
        holds_.set_journal(JournalState::awaited);
    outage_ = {cause, passing, outage_ ? outage_->began : Clock::now()};
    if (!passing || is_known)
        stop_awaiting_journal(JournalState::unavailable);
}

void ControllerSession::stop_awaiting_journal(JournalState state) {
    if (holds_.journal() == state)
        return;
    for (const Epilog& end : std::exchange(ends_awaiting_journal_, {}))
        tear_down(end, mode_of(end));
    holds_.set_journal(state);
    drainer_.look_again();
}

void ControllerSession::act_on_holds() {
    for (bool more = true; more;) {
        const NodeHolds::Decisions decisions = holds_.take_decisions();
        drainer_.follow(decisions);
        for (const std::uint32_t job_id : decisions.admitted)
            if (const auto start = starts_.find(job_id); start != starts_.end())
                admit(start->second);
        for (const auto& [job_id, failure] : decisions.refused)
            if (const auto start = starts_.find(job_id); start != starts_.end())
                refuse(start->second, failure);
        for (const RunSummary& run : decisions.retries)
            retry(run);
        more = !decisions.retries.empty();
    }
}

} // namespace sluarun::slurm
