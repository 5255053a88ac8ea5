// The ClientCore's side towards the host.
#include "client/core/client_core.hpp"

#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/job_end.hpp"
#include "protocol/kinds/switch/managed_jobs.hpp"
#include "protocol/posix/random.hpp"

#include <future>

namespace sluarun {
namespace {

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

ClientCore::ClientCore(ClientOptions options)
    : options_(std::move(options)), link_(make_link(options_, threads_, log_, *this)),
      pending_(options_.settings, {std::bind_front(&Link::send, link_.get()),
                                   [] { return Clock::now().time_since_epoch(); }}),
      sluids_(random_number()) {
    if (listening_socket(options_.settings).empty())
        seen_jobs_.emplace();
}

void ClientCore::close() {
    // An answer may yet ask for an undo: first those on their way, and then the cancelled ones.
    callbacks_.catch_up();
    {
        const std::lock_guard lock(mutex_);
        is_closing_ = true;
        pending_.close();
    }
    callbacks_.catch_up();
    link_->close();
    lister_.finish();
    if (const std::lock_guard lock(mutex_); seen_jobs_)
        for (const auto& [job_id, runs] : mirror_.by_job())
            for (const auto& run : runs)
                log_.write(LogLevel::error,
                           formatted("JobId={} sluid={} is still set up, and without a state-dir "
                                     "nothing will tear it down",
                                     job_id, to_string(run.sluid)));
    threads_.finish();
}

RequestId ClientCore::add(Request::Body body, Answer answer, Watcher watcher, bool may_drain) {
    if (const auto* start = std::get_if<request::StartJob>(&body); start && seen_jobs_)
        seen_jobs_->add(start->job.job_id());
    PendingRequest entry{.request = {.watched = watcher != nullptr, .body = std::move(body)},
                         .may_drain = may_drain};
    if (watcher)
        entry.watcher = std::make_shared<Watcher>(std::move(watcher));
    if (answer)
        entry.answer = [this, answer = std::move(answer)](const Request& request, Reply::Body got) {
            note_result(request, got);
            answer(request, std::move(got));
        };
    if (pending_.entries().empty())
        last_heard_ = Clock::now();
    const RequestId id = pending_.add(std::move(entry));
    schedule_tending();
    return id;
}

Ticket ClientCore::submit(Request::Body body, Answer answer, Watcher watcher) {
    const std::lock_guard lock(mutex_);
    return Ticket{add(std::move(body), std::move(answer), std::move(watcher))};
}

void ClientCore::assume_run_of(const request::CompleteJob& complete) {
    const Sluid given = complete.job.sluid();
    if (complete.unrecorded)
        mirror_.assume({given == Sluid::none ? complete.unrecorded->spare_sluid : given,
                        complete.job.job_id(), RunState::up});
}

Completion ClientCore::complete(JobRecord job, Answer answer, Watcher watcher) {
    request::CompleteJob request{.job = within_limit(std::move(job))};
    const std::uint32_t job_id = request.job.job_id();
    const std::lock_guard lock(mutex_);
    // Its setup may have been made by an earlier host, of which nothing is left.
    if (seen_jobs_ && job_id != 0 && manages(settings(), request.job) && seen_jobs_->add(job_id))
        request.unrecorded = {sluids_.next(std::chrono::system_clock::now())};
    assume_run_of(request);
    const auto run = mirror_.find(job_id, request.job.sluid());
    const std::optional<CompletionMode> known = known_mode(job_id, request.job.sluid());
    const bool is_plain = options_.mirror_runs && !mirror_.known() &&
                          !manages_network(options_.settings, request.job) &&
                          !pending_.is_starting(job_id);
    const CompletionMode mode =
        is_plain ? CompletionMode::sync : known.value_or(CompletionMode::block_nodes);
    pending_.job_ended(job_id);

    if (mode == CompletionMode::sync) {
        if (pending_.is_connected() || pending_.entries().size() < max_untold_completions)
            add(std::move(request), nullptr, nullptr);
        return {};
    }
    if (known)
        request.held = mode == CompletionMode::block_nodes;
    const RequestId id =
        add(std::move(request), std::move(answer), std::move(watcher), !(run && run->setup_raised));
    if (PendingRequest* entry = pending_.find(id))
        entry->awaits_mode = !known;
    if (pending_.is_starting(job_id))
        ended_during_setup_.emplace(job_id, id);
    return {mode, Ticket{id}};
}

/// Nothing if it cannot be known yet.
std::optional<CompletionMode> ClientCore::known_mode(std::uint32_t job_id, Sluid sluid,
                                                     bool in_setup) const {
    const auto run = mirror_.find(job_id, sluid);
    JobEnd end{in_setup || pending_.is_starting(job_id) ||
               (run && run->state == RunState::setting_up)};
    if (options_.mirror_runs && mirror_.known() && job_id != 0) {
        if (!run && !end.during_setup)
            return CompletionMode::sync;
        end.setup_raised = run && run->setup_raised;
        end.script_blocks = mirror_.facts.transform(blocks_completion);
    }
    return holds_nodes(end).transform(
        [](bool holds) { return holds ? CompletionMode::block_nodes : CompletionMode::async; });
}

Reply::Body ClientCore::submit_and_wait(Request::Body body, Watcher watcher) {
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

/// A job that ends during its setup keeps its nodes, but not for the teardown after a Lua error.
void ClientCore::release_if_raised(std::uint32_t job_id, const StartResult& result) {
    while (const auto ended = ended_during_setup_.extract(job_id))
        if (PendingRequest* complete = pending_.find(ended.mapped());
            complete && result.has_raised()) {
            complete->may_drain = false;
            call_hook(options_.hooks.release_nodes, job_id);
        }
}

void ClientCore::note_result(const Request& request, const Reply::Body& body) {
    const auto* result = std::get_if<StartResult>(&body);
    if (!result)
        return;
    const std::uint32_t job_id = std::get<request::StartJob>(request.body).job.job_id();
    release_if_raised(job_id, *result);
    // The answer is then our own, and no supervisor has told of the run.
    if (result->is_owed_teardown() && (!pending_.is_connected() || is_closing_))
        mirror_.assume({result->sluid, job_id, RunState::abandoned});
}

} // namespace sluarun
