#include "client/exchange.hpp"

#include "client/chance.hpp"
#include "protocol/overloaded.hpp"

#include <future>

namespace sluarun {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t max_unshown_bytes = mebibyte;

// Completions of jobs that almost surely have no run, kept while there is no supervisor to tell.
constexpr std::size_t max_untold_completions = 65536;

std::size_t weight_of(const Progress& progress) {
    const auto* record = std::get_if<OutputRecord>(&progress);
    return sizeof progress + (record ? record->body.size() : 0);
}

} // namespace

Exchange::Exchange(ClientOptions options)
    : options_(std::move(options)), link_(options_, threads_, log_, *this),
      ledger_(options_.settings, link_), sluids_(random_number()) {}

void Exchange::open() {
    link_.open();
}

void Exchange::close() {
    // An answer that is already on its way may yet ask for an undo.
    callbacks_.catch_up();
    link_.close();
    {
        const std::lock_guard lock(mutex_);
        ledger_.close();
    }
    threads_.finish();
}

RequestId Exchange::add(Request::Body body, Answer answer, Watcher watcher) {
    Ledger::Entry entry{.request = {.watched = watcher != nullptr, .body = std::move(body)}};
    if (watcher)
        entry.watcher = std::make_shared<Watcher>(std::move(watcher));
    if (answer)
        entry.answer = [this, answer = std::move(answer)](const Request& request, Reply::Body got) {
            note_result(request, got);
            answer(std::move(got));
        };
    if (ledger_.entries().empty())
        last_heard_ = Clock::now();
    const RequestId id = ledger_.add(std::move(entry));
    schedule_tending();
    return id;
}

Ticket Exchange::submit(Request::Body body, Answer answer, Watcher watcher) {
    const std::lock_guard lock(mutex_);
    return Ticket{add(std::move(body), std::move(answer), std::move(watcher))};
}

Completion Exchange::complete(JobRecord job, Answer answer, Watcher watcher) {
    const std::lock_guard lock(mutex_);
    const std::optional<CompletionMode> known = known_mode(job.job_id(), job.sluid());
    const bool is_plain = options_.mirror_runs && !mirror_.known() && !job.has_network() &&
                          !ledger_.is_starting(job.job_id());
    const CompletionMode mode =
        is_plain ? CompletionMode::sync : known.value_or(CompletionMode::block_nodes);
    ledger_.job_ended(job.job_id());

    request::CompleteJob request{.job = std::move(job)};
    if (mode == CompletionMode::sync) {
        if (ledger_.is_connected() || ledger_.entries().size() < max_untold_completions)
            add(std::move(request), nullptr, nullptr);
        return {};
    }
    if (known)
        request.held = mode == CompletionMode::block_nodes;
    const RequestId id = add(std::move(request), std::move(answer), std::move(watcher));
    if (Ledger::Entry* entry = ledger_.find(id))
        entry->awaits_mode = !known;
    return {mode, Ticket{id}};
}

/// Nothing if it cannot be known yet.
std::optional<CompletionMode> Exchange::known_mode(std::uint32_t job_id, Sluid sluid) const {
    const std::optional<RunState> state = mirror_.state_of(job_id, sluid);
    if (ledger_.is_starting(job_id) || state == RunState::setting_up)
        return CompletionMode::block_nodes;
    if (!options_.mirror_runs || !mirror_.known() || job_id == 0)
        return std::nullopt;
    if (!state)
        return CompletionMode::sync;
    if (!mirror_.facts)
        return std::nullopt;
    return mirror_.facts->affirms(switch_function::block_job_complete) ? CompletionMode::block_nodes
                                                                       : CompletionMode::async;
}

CompletionMode Exchange::completion_mode(std::uint32_t job_id) const {
    const std::lock_guard lock(mutex_);
    return known_mode(job_id, Sluid::none).value_or(CompletionMode::block_nodes);
}

Reply::Body Exchange::submit_and_wait(Request::Body body, Watcher watcher) {
    const auto promise = std::make_shared<std::promise<Reply::Body>>();
    std::future<Reply::Body> future = promise->get_future();
    const bool in_callback = callbacks_.is_current();
    Answer answer = [promise](Reply::Body got) { promise->set_value(std::move(got)); };
    if (watcher && !in_callback) // The watcher is to have seen everything by the return.
        answer = [this, answer](Reply::Body got) {
            callbacks_.post(std::bind_front(answer, std::move(got)));
        };
    if (in_callback)
        callback_is_waiting_ = true;
    submit(std::move(body), std::move(answer), std::move(watcher));
    future.wait();
    if (in_callback)
        callback_is_waiting_ = false;
    return future.get();
}

void Exchange::cancel(Ticket ticket) {
    const std::lock_guard lock(mutex_);
    ledger_.cancel(static_cast<RequestId>(ticket));
}

void Exchange::cancel_all() {
    const std::lock_guard lock(mutex_);
    // Latest first, or the slot of each running call would go to a queued one.
    const auto& entries = ledger_.entries();
    std::vector<RequestId> ids;
    std::for_each(entries.rbegin(), entries.rend(),
                  [&](auto& entry) { ids.push_back(entry.first); });
    for (const RequestId id : ids)
        ledger_.cancel(id);
}

std::optional<ScriptFacts> Exchange::script_facts() const {
    const std::lock_guard lock(mutex_);
    return mirror_.facts;
}

Result<> Exchange::wait_until_connected() {
    std::unique_lock lock(mutex_);
    if (!attempted_.wait_for(lock, options_.settings.queue_timeout + 5s,
                             [this] { return first_attempt_.has_value(); }))
        return Error{"the supervisor does not answer"};
    return ledger_.is_connected() ? Result<>() : *first_attempt_;
}

Sluid Exchange::make_sluid() {
    const std::lock_guard lock(mutex_);
    return sluids_.next(std::chrono::system_clock::now());
}

void Exchange::link_opened() {
    const std::lock_guard lock(mutex_);
    last_heard_ = Clock::now();
    mirror_.begin_snapshot();
    for (const auto& [sluid, run] : unjournalled_)
        link_.send(encode(Request{.body = run}));
    const bool supplies_jobs = options_.hooks.list_jobs != nullptr;
    link_.send(encode(
        Request{.body = request::Hello{options_.mirror_runs, supplies_jobs, options_.context}}));
}

void Exchange::welcomed(bool journalled) {
    std::vector<RunSummary> runs = mirror_.end_snapshot();
    if (options_.mirror_runs)
        call_hook(options_.hooks.runs_known, std::move(runs));
    if (!std::exchange(last_complaint_, {}).empty())
        log_.write(LogLevel::info, "the supervisor is back");
    first_attempt_ = first_attempt_.value_or(Result<>());
    attempted_.notify_all();
    ledger_.connected(journalled);
    release_nodes();
}

void Exchange::link_closed(const ConnectFailure& cause) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(last_complaint_, cause.message) != cause.message)
        log_.write(LogLevel::error, cause.message);
    first_attempt_ = first_attempt_.value_or(Error{cause.message});
    attempted_.notify_all();
    mirror_.abandon_snapshot();
    for (const auto& [id, entry] : ledger_.entries())
        if (const std::optional<CallStarted>& call = entry.shown_call)
            show(id, CallEnded{call->function, call->attempt,
                               Outcome::of(Ending::lost, "lost: " + cause.message)});
    ledger_.disconnected(cause);
    schedule_tending();
}

bool Exchange::can_listen() const {
    return unshown_bytes_ < max_unshown_bytes || callback_is_waiting_;
}

void Exchange::heard(Reply reply) {
    const std::lock_guard lock(mutex_);
    last_heard_ = Clock::now();
    const HostHooks& hooks = options_.hooks;
    std::visit(Overloaded{
                   [&](reply::Welcome& welcome) { welcomed(welcome.journalled); },
                   [&](reply::Matched& run) { ledger_.matched(reply.id, run.sluid); },
                   [&](Progress& progress) { show(reply.id, std::move(progress)); },
                   [&](RunSummary& run) {
                       if (const auto kept = unjournalled_.find(run.sluid);
                           kept != unjournalled_.end())
                           kept->second.state = run.state;
                       if (mirror_.update(run))
                           call_hook(hooks.run_changed, std::move(run));
                   },
                   [&](reply::RunClosed& run) {
                       unjournalled_.erase(run.sluid);
                       mirror_.close(run);
                       call_hook(hooks.run_closed, run.sluid, run.job_id);
                   },
                   [&](ScriptFacts& facts) {
                       mirror_.facts = std::move(facts);
                       release_nodes();
                   },
                   [&](reply::JobsWanted&) { supply_jobs(reply.id); },
                   [&](reply::BadNodes& bad) { call_hook(hooks.bad_nodes, std::move(bad.nodes)); },
                   [&](auto&) { ledger_.answered(reply.id, std::move(reply.body)); },
               },
               reply.body);
    schedule_tending();
}

void Exchange::show(RequestId id, Progress progress) {
    Ledger::Entry* entry = ledger_.find(id);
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

void Exchange::supply_jobs(RequestId round) {
    callbacks_.post([this, round] {
        request::Jobs answer;
        if (auto jobs = options_.hooks.list_jobs())
            answer.list = JobList{std::move(*jobs)};
        const std::string frame = encode(Request{.id = round, .body = std::move(answer)});
        const bool fits = frame.size() <= max_message_bytes;
        link_.send(fits ? frame : encode(Request{.id = round, .body = request::Jobs{}}));
    });
}

void Exchange::note_result(const Request& request, const Reply::Body& body) {
    if (const auto* result = std::get_if<CompleteResult>(&body); result && result->code == 0)
        unjournalled_.erase(result->sluid);
    const auto* result = std::get_if<StartResult>(&body);
    const bool is_up = result && result->code == slurm_success && result->jobinfo;
    if (!is_up && !(result && result->teardown_needed))
        return;
    const JobRecord& job = std::get<request::StartJob>(request.body).job;
    const RunState state = is_up ? RunState::up : RunState::abandoned;
    if (result->ending == Ending::lost)
        mirror_.update({result->sluid, job.job_id(), state});
    if (!ledger_.is_journalled()) {
        const auto kept =
            unjournalled_.emplace(result->sluid, request::Adopt{job, result->jobinfo, state});
        kept.first->second.job.set("sluid", to_string(result->sluid));
    }
}

void Exchange::release_nodes() {
    for (const auto& [id, entry] : ledger_.entries()) {
        if (!entry.awaits_mode)
            continue;
        const JobRecord& job = std::get<request::CompleteJob>(entry.request.body).job;
        const auto mode = known_mode(job.job_id(), job.sluid());
        ledger_.find(id)->awaits_mode = !mode;
        if (mode == CompletionMode::async)
            call_hook(options_.hooks.release_nodes, job.job_id());
    }
}

void Exchange::schedule_tending() {
    if (ledger_.entries().empty() || (next_tending_ && !ledger_.needs_tending()))
        return;
    const Duration delay = ledger_.needs_tending() ? 50ms : 1000ms;
    if (next_tending_ && *next_tending_ < Clock::now() + 2 * delay)
        return;
    const Duration jittered = with_jitter(delay);
    next_tending_ = Clock::now() + jittered;
    link_.after(jittered, [this, due = next_tending_] {
        const std::lock_guard lock(mutex_);
        if (next_tending_ == due)
            tend();
    });
}

/// Slurm sets no limit on a plugin's call, so a supervisor that has stopped must be noticed here.
void Exchange::tend() {
    next_tending_.reset();
    ledger_.tend();
    if (!can_listen() || ledger_.entries().empty())
        last_heard_ = Clock::now();
    const Duration silence = Clock::now() - last_heard_;
    const Duration limit = std::max<Duration>(options_.settings.queue_timeout, 5s);
    // Counting the pings keeps a host that was itself suspended from blaming the supervisor.
    pings_ = silence > limit / 4 ? pings_ + 1 : 0;
    if (silence > limit && pings_ > 2)
        link_.give_up("the supervisor has stopped answering");
    else if (pings_ > 0 && ledger_.is_connected())
        link_.send(encode(Request{.body = request::Ping{}}));
    schedule_tending();
}

} // namespace sluarun
