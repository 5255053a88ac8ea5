// The Exchange's side towards the host.
#include "client/exchange.hpp"

#include "client/chance.hpp"
#include "protocol/managed_jobs.hpp"
#include "protocol/text.hpp"

#include <future>

namespace sluarun {
namespace {

using namespace std::chrono_literals;

// Completions of jobs that almost surely have no run, kept while there is no supervisor to tell.
constexpr std::size_t max_untold_completions = 65536;

/// A job's end must reach the supervisor whatever its size. A field that is left out is as the
/// setup saw it.
JobRecord within_limit(JobRecord job) {
    if (job.bytes().size() < max_message_bytes - kibibyte)
        return job;
    JobRecord kept;
    for (const auto& [id, value] : job.entries()) {
        JobRecord alone;
        alone.set(id, value);
        if (alone.bytes().size() < 64 * kibibyte)
            kept.set(id, value);
    }
    return kept;
}

} // namespace

Exchange::Exchange(ClientOptions options)
    : options_(std::move(options)), link_(options_, threads_, log_, *this),
      ledger_(options_.settings, {std::bind_front(&Link::send, &link_),
                                  [] { return Clock::now().time_since_epoch(); }}),
      sluids_(random_number()) {
    if (listening_socket(options_.settings).empty())
        unjournalled_.emplace();
}

void Exchange::open() {
    link_.open();
}

void Exchange::close() {
    // An answer may yet ask for an undo: first those on their way, and then the cancelled ones.
    callbacks_.catch_up();
    {
        const std::lock_guard lock(mutex_);
        ledger_.close();
    }
    callbacks_.catch_up();
    link_.close();
    lister_.finish();
    if (const std::lock_guard lock(mutex_); unjournalled_)
        for (const auto& [sluid, run] : unjournalled_->all())
            log_.write(LogLevel::error, formatted("JobId={} sluid={} is still set up, and without "
                                                  "a state-dir nothing will tear it down",
                                                  run.job.job_id(), to_string(sluid)));
    threads_.finish();
}

RequestId Exchange::add(Request::Body body, Answer answer, Watcher watcher, bool may_drain) {
    if (const auto* start = std::get_if<request::StartJob>(&body); start && unjournalled_)
        unjournalled_->note_job(start->job.job_id());
    Ledger::Entry entry{.request = {.watched = watcher != nullptr, .body = std::move(body)},
                        .may_drain = may_drain};
    if (watcher)
        entry.watcher = std::make_shared<Watcher>(std::move(watcher));
    if (answer)
        entry.answer = [this, answer = std::move(answer)](const Request& request, Reply::Body got) {
            note_result(request, got);
            answer(request, std::move(got));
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

/// Its setup may have been made by an earlier host, of which nothing is left.
void Exchange::adopt_if_unseen(const JobRecord& job) {
    if (!unjournalled_ || job.job_id() == 0 || !manages(settings(), job) ||
        !unjournalled_->note_job(job.job_id()))
        return;
    const Sluid sluid =
        job.sluid() == Sluid::none ? sluids_.next(std::chrono::system_clock::now()) : job.sluid();
    link_.send(encode(Request{.body = keep(sluid, {job})}));
    mirror_.assume({sluid, job.job_id(), RunState::up});
}

const request::Adopt& Exchange::keep(Sluid sluid, request::Adopt run) {
    run.script_had_teardown =
        mirror_.facts && mirror_.facts->defines(switch_function::job_complete);
    return unjournalled_->add(sluid, std::move(run));
}

Completion Exchange::complete(JobRecord job, Answer answer, Watcher watcher) {
    job = within_limit(std::move(job));
    const std::lock_guard lock(mutex_);
    const std::uint32_t job_id = job.job_id();
    adopt_if_unseen(job);
    const auto run = mirror_.find(job_id, job.sluid());
    const std::optional<CompletionMode> known = known_mode(job_id, job.sluid());
    const bool is_plain = options_.mirror_runs && !mirror_.known() &&
                          !manages_network(options_.settings, job) && !ledger_.is_starting(job_id);
    const CompletionMode mode =
        is_plain ? CompletionMode::sync : known.value_or(CompletionMode::block_nodes);
    ledger_.job_ended(job_id);

    request::CompleteJob request{.job = std::move(job)};
    if (mode == CompletionMode::sync) {
        if (ledger_.is_connected() || ledger_.entries().size() < max_untold_completions)
            add(std::move(request), nullptr, nullptr);
        return {};
    }
    if (known)
        request.held = mode == CompletionMode::block_nodes;
    const RequestId id =
        add(std::move(request), std::move(answer), std::move(watcher), !(run && run->setup_raised));
    if (Ledger::Entry* entry = ledger_.find(id))
        entry->awaits_mode = !known;
    if (ledger_.is_starting(job_id))
        ended_during_setup_.emplace(job_id, id);
    return {mode, Ticket{id}};
}

/// Nothing if it cannot be known yet.
std::optional<CompletionMode> Exchange::known_mode(std::uint32_t job_id, Sluid sluid) const {
    const auto run = mirror_.find(job_id, sluid);
    if (ledger_.is_starting(job_id) || (run && run->state == RunState::setting_up))
        return CompletionMode::block_nodes;
    if (!options_.mirror_runs || !mirror_.known() || job_id == 0)
        return std::nullopt;
    if (!run)
        return CompletionMode::sync;
    if (run->setup_raised)
        return CompletionMode::async;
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
    Answer answer = [promise](const Request&, Reply::Body got) {
        promise->set_value(std::move(got));
    };
    if (watcher && !in_callback) // The watcher is to have seen everything by the return.
        answer = [this, answer](const Request&, Reply::Body got) {
            callbacks_.post(std::bind_front(answer, Request(), std::move(got)));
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

std::filesystem::path Exchange::state_dir() const {
    const std::lock_guard lock(mutex_);
    return state_dir_.value_or("");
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

/// A job that ends during its setup keeps its nodes, but not for the teardown after a Lua error.
void Exchange::release_if_raised(std::uint32_t job_id, const StartResult& result) {
    while (const auto ended = ended_during_setup_.extract(job_id))
        if (Ledger::Entry* complete = ledger_.find(ended.mapped());
            complete && result.has_raised()) {
            complete->may_drain = false;
            call_hook(options_.hooks.release_nodes, job_id);
        }
}

void Exchange::note_result(const Request& request, const Reply::Body& body) {
    if (const auto* result = std::get_if<CompleteResult>(&body);
        result && result->code == 0 && unjournalled_)
        unjournalled_->close(result->sluid);
    const auto* result = std::get_if<StartResult>(&body);
    if (!result)
        return;
    const JobRecord& job = std::get<request::StartJob>(request.body).job;
    release_if_raised(job.job_id(), *result);
    if (!result->is_owed_teardown())
        return;
    const RunState state = result->code == slurm_success ? RunState::up : RunState::abandoned;
    if (!ledger_.is_connected())
        mirror_.assume({result->sluid, job.job_id(), state});
    if (unjournalled_)
        keep(result->sluid, {job, result->jobinfo, state, result->has_raised()});
}

} // namespace sluarun
