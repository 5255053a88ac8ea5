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
        for (const auto& [sluid, run] : unjournalled_)
            log_.write(LogLevel::error, formatted("JobId={} sluid={} is still set up, and without "
                                                  "a state-dir nothing will tear it down",
                                                  run.job.job_id(), to_string(sluid)));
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
    const bool is_plain = options_.mirror_runs && !mirror_.known() &&
                          !manages_network(options_.settings, job) &&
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

} // namespace sluarun
