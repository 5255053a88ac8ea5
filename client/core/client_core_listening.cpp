// The ClientCore's side towards the supervisor: what it says, and its silence.
#include "client/core/client_core.hpp"
#include "protocol/base/overloaded.hpp"
#include "protocol/posix/random.hpp"

namespace sluarun {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_unshown_bytes = mebibyte;

std::size_t weight_of(const Progress& progress) {
    const auto* record = std::get_if<OutputRecord>(&progress);
    return sizeof progress + (record ? record->body.size() : 0);
}

} // namespace

void ClientCore::link_opened() {
    const std::lock_guard lock(mutex_);
    last_heard_ = Clock::now();
    is_link_open_ = true;
    greet();
}

void ClientCore::greet() {
    const bool supplies_jobs = options_.hooks.list_jobs != nullptr;
    const bool mirrors = options_.mirror_runs || seen_jobs_; // To name what is left at the close.
    link_->send(
        encode(Request{.body = request::Hello{mirrors, supplies_jobs, options_.context,
                                              state_dir_ ? "" : options_.earlier_state_dir}}));
}

void ClientCore::welcomed(reply::Welcome welcome) {
    state_dir_ = std::move(welcome.state_dir);
    std::vector<RunSummary> runs = mirror_.end_snapshot();
    for (const auto& [id, entry] : pending_.entries())
        if (const auto* complete = std::get_if<request::CompleteJob>(&entry.request.body))
            assume_run_of(*complete);
    if (options_.mirror_runs)
        call_hook(options_.hooks.runs_known, std::move(runs));
    if (!std::exchange(last_complaint_, {}).empty())
        log_.write(LogLevel::info, "the supervisor is back");
    first_attempt_ = first_attempt_.value_or(Result<>());
    attempted_.notify_all();
    pending_.connected(welcome.has_journal);
    if (!faults_.empty())
        send_faults();
    release_nodes();
}

void ClientCore::note_loss(const Error& cause) {
    if (std::exchange(last_complaint_, cause.message) != cause.message)
        log_.write(LogLevel::error, cause.message);
    if (!first_attempt_ || options_.detached)
        first_attempt_ = Error{cause.message};
    attempted_.notify_all();
    call_hook(options_.hooks.supervisor_lost, cause.message, cause.retryable);
}

void ClientCore::link_closed(const Error& cause) {
    const std::lock_guard lock(mutex_);
    is_link_open_ = false;
    note_loss(cause);
    mirror_.abandon_snapshot();
    for (const auto& [id, entry] : pending_.entries())
        if (const std::optional<CallStarted>& call = entry.shown_call)
            show(id, CallEnded{call->function, call->attempt,
                               Outcome::of(Ending::lost, "lost: " + cause.message)});
    pending_.disconnected(cause.message, cause.retryable);
    schedule_tending();
}

bool ClientCore::can_listen() const {
    return unshown_bytes_ < max_unshown_bytes || callback_is_waiting_;
}

void ClientCore::heard(Reply reply) {
    const std::lock_guard lock(mutex_);
    last_heard_ = Clock::now();
    const HostHooks& hooks = options_.hooks;
    std::visit(Overloaded{
                   [&](reply::RunsFollow&) { mirror_.begin_snapshot(); },
                   [&](reply::Welcome& welcome) { welcomed(std::move(welcome)); },
                   [&](reply::Matched& run) { pending_.matched(reply.id, run.sluid); },
                   [&](Progress& progress) { show(reply.id, std::move(progress)); },
                   [&](RunSummary& run) {
                       if (mirror_.update(run) && options_.mirror_runs)
                           call_hook(hooks.run_changed, std::move(run));
                   },
                   [&](reply::RunClosed& run) {
                       mirror_.close(run.job_id, run.sluid);
                       if (options_.mirror_runs)
                           call_hook(hooks.run_closed, run.sluid, run.job_id);
                   },
                   [&](ScriptFacts& facts) {
                       mirror_.facts = std::move(facts);
                       release_nodes();
                   },
                   [&](CallWait& wait) { note_wait(reply.id, std::move(wait)); },
                   [&](reply::JobsWanted&) { supply_jobs(reply.id); },
                   [&](reply::BadNodes& bad) { call_hook(hooks.bad_nodes, std::move(bad.nodes)); },
                   [&](auto&) { pending_.answered(reply.id, std::move(reply.body)); },
               },
               reply.body);
    schedule_tending();
}

void ClientCore::show(RequestId id, Progress progress) {
    PendingRequest* entry = pending_.find(id);
    if (!entry || !entry->watcher || !entry->answer)
        return;
    if (const auto* started = std::get_if<CallStarted>(&progress))
        entry->shown_call = *started;
    else if (std::holds_alternative<CallEnded>(progress))
        entry->shown_call.reset();
    unshown_bytes_ += weight_of(progress);
    callbacks_.post([this, watcher = entry->watcher, progress = std::move(progress)] {
        unshown_bytes_ -= weight_of(progress);
        (*watcher)(progress);
    });
}

void ClientCore::note_wait(RequestId id, CallWait wait) {
    PendingRequest* entry = pending_.find(id);
    if (!entry)
        return;
    entry->has_waited = true;
    const auto* start = std::get_if<request::StartJob>(&entry->request.body);
    const auto* complete = std::get_if<request::CompleteJob>(&entry->request.body);
    if (entry->answer && (start || complete))
        call_hook(options_.hooks.call_waits, (start ? start->job : complete->job).job_id(),
                  std::move(wait));
}

void ClientCore::send_faults() {
    if (pending_.is_connected())
        link_->send(encode(Request{.body = request::HostFaults{faults_}}));
}

void ClientCore::supply_jobs(RequestId round) {
    const auto answer = [this, round](std::optional<JobList> list) {
        link_->send(encode(Request{.id = round, .body = request::Jobs{std::move(list)}}));
    };
    if (!options_.hooks.list_jobs || is_listing_.exchange(true))
        return answer(std::nullopt);
    // Apart from the fetching, so that it follows even if the hook throws.
    const auto jobs = std::make_shared<std::optional<std::vector<ListedJob>>>();
    lister_.post([this, jobs] { *jobs = options_.hooks.list_jobs(); });
    lister_.post([this, jobs, answer] {
        const Result<> fits = check_list_size(*jobs ? (*jobs)->size() : 0);
        if (!fits)
            log_.write(LogLevel::error, "cannot reconcile: " + fits.error().message);
        is_listing_ = false;
        answer(*jobs && fits ? std::optional(JobList{std::move(**jobs)}) : std::nullopt);
    });
}

void ClientCore::release_nodes() {
    for (const auto& [id, entry] : pending_.entries()) {
        if (!entry.awaits_mode)
            continue;
        const JobRecord& job = std::get<request::CompleteJob>(entry.request.body).job;
        const auto mode = known_mode(job.job_id(), job.sluid());
        pending_.find(id)->awaits_mode = !mode;
        if (mode == CompletionMode::async)
            call_hook(options_.hooks.release_nodes, job.job_id());
    }
}

void ClientCore::schedule_tending() {
    if (pending_.entries().empty() || (next_tending_ && !pending_.needs_tending()))
        return;
    const Duration delay = pending_.needs_tending() ? 50ms : 1000ms;
    if (next_tending_ && *next_tending_ < Clock::now() + 2 * delay)
        return;
    const Duration jittered = with_jitter(delay);
    next_tending_ = Clock::now() + jittered;
    link_->after(jittered, [this, due = next_tending_] {
        const std::lock_guard lock(mutex_);
        if (next_tending_ == due)
            tend();
    });
}

/// A private supervisor is replaced. A service keeps its connection, so that if it wakes it reads
/// our requests in their order, and what became of each.
void ClientCore::stop_waiting() {
    const std::string cause = "the supervisor has stopped answering";
    if (options_.settings.socket.empty())
        return link_->give_up(cause);
    last_heard_ = Clock::now();
    note_loss({cause, true});
    if (pending_.is_connected()) {
        greet();
        pending_.stalled(cause);
    }
}

/// Slurm sets no limit on a plugin's call, so a supervisor that has stopped must be noticed here.
void ClientCore::tend() {
    next_tending_.reset();
    pending_.tend();
    if (!can_listen() || pending_.entries().empty())
        last_heard_ = Clock::now();
    const Duration silence = Clock::now() - last_heard_;
    const Duration limit = std::max<Duration>(options_.settings.queue_timeout, 5s);
    // Counting the pings keeps a host that was itself suspended from blaming the supervisor.
    pings_ = silence > limit / 4 ? pings_ + 1 : 0;
    if (silence > limit && pings_ > 2 && is_link_open_)
        stop_waiting();
    else if (pings_ > 0 && pending_.is_connected())
        link_->send(encode(Request{.body = request::Ping{}}));
    schedule_tending();
}

} // namespace sluarun
