#include "client/client.hpp"

#include "client/core/client_core.hpp"
#include "protocol/base/exception_text.hpp"
#include "protocol/kinds/switch/managed_jobs.hpp"
#include "protocol/posix/io.hpp"

namespace sluarun {
namespace {

/// A private supervisor may run in another directory, and the host may change its own.
void make_paths_absolute(Settings& settings) {
    std::error_code ignored;
    for (auto* path : {&settings.script, &settings.state_dir, &settings.log_file, &settings.socket})
        if (!path->empty())
            *path = std::filesystem::absolute(*path, ignored);
}

template <typename Expected>
Result<Expected> expect(Reply::Body body) {
    if (auto* answer = std::get_if<Expected>(&body))
        return std::move(*answer);
    const auto* refusal = std::get_if<reply::Refused>(&body);
    return Error{refusal ? refusal->message : "the supervisor's answer does not fit the request"};
}

Result<> expect_done(Reply::Body body) {
    const auto done = expect<reply::Done>(std::move(body));
    return done ? Result<>() : done.error();
}

template <typename Expected, typename Callback>
ClientCore::Answer as_callback(Strand& callbacks, Callback done) {
    return [&callbacks, done = std::move(done)](const Request&, Reply::Body body) {
        callbacks.post([done, result = std::get<Expected>(std::move(body))] { done(result); });
    };
}

} // namespace

JobRecord job_naming(std::uint32_t job_id, Sluid sluid) {
    JobRecord job;
    job.set("job_id", job_id);
    job.set("sluid", to_string(sluid));
    return job;
}

Result<std::unique_ptr<Client>> Client::open(ClientOptions options) {
    make_paths_absolute(options.settings);
    try {
        auto fillers = occupy_standard_descriptors();
        std::unique_ptr<Client> client(
            new Client(std::make_unique<ClientCore>(std::move(options))));
        fillers.clear(); // Or the link would rely on these, and they could go at any moment.
        client->core_->link_->open();
        return client;
    } catch (const std::exception& error) {
        return Error{"cannot open the client: " + exception_text(error)};
    }
}

Result<std::unique_ptr<Client>> Client::open_connected(ClientOptions options) {
    auto client = open(std::move(options));
    if (!client)
        return client;
    if (const auto connected = (*client)->wait_until_connected(); !connected)
        return connected.error();
    return client;
}

Client::Client(std::unique_ptr<ClientCore> core) : core_(std::move(core)) {}

// NOLINTNEXTLINE(bugprone-exception-escape): a client that cannot be closed would call back later.
Client::~Client() {
    core_->close();
}

Ticket Client::start_job(JobRecord job, StartCallback done, Watcher watcher) {
    if (!manages(settings(), job))
        return Ticket::none;
    auto answer = [this, done = std::move(done)](const Request& start, Reply::Body body) {
        auto& result = std::get<StartResult>(body);
        const request::Withdraw undo = withdrawal_of(start, result, true);
        core_->callbacks().post([this, done, undo, result = std::move(result)] {
            if (done(result) == Disposition::undo && result.is_owed_teardown())
                core_->submit(undo, nullptr);
        });
    };
    return core_->submit(request::StartJob{std::move(job), make_sluid()}, std::move(answer),
                         std::move(watcher));
}

Completion Client::complete_job(JobRecord job, CompleteCallback done, Watcher watcher) {
    return core_->complete(std::move(job),
                           as_callback<CompleteResult>(core_->callbacks(), std::move(done)),
                           std::move(watcher));
}

Ticket Client::retry(const RunSummary& run, CompleteCallback done, Watcher watcher) {
    return core_->submit(
        request::CompleteJob{.job = job_naming(run.job_id, run.sluid), .only_if_owed = true},
        as_callback<CompleteResult>(core_->callbacks(), std::move(done)), std::move(watcher));
}

Ticket Client::tear_down(JobRecord job, Jobinfo jobinfo, CompleteCallback done, Watcher watcher) {
    return core_->submit(request::CompleteJob{.job = std::move(job),
                                              .unrecorded = {{.jobinfo = std::move(jobinfo)}}},
                         as_callback<CompleteResult>(core_->callbacks(), std::move(done)),
                         std::move(watcher));
}

Ticket Client::call(Call call, CallCallback done, Watcher watcher) {
    return core_->submit(std::move(call), as_callback<Outcome>(core_->callbacks(), std::move(done)),
                         std::move(watcher));
}

ResidentId Client::new_resident() {
    return ResidentId{static_cast<std::uint64_t>(make_sluid())};
}

void Client::end_resident(ResidentId resident) {
    core_->submit(request::EndResident{resident}, [](const auto&...) {});
}

void Client::cancel(Ticket ticket) {
    const std::lock_guard lock(core_->mutex_);
    core_->pending_.cancel(static_cast<RequestId>(ticket));
}

void Client::flush() {
    const std::lock_guard lock(core_->mutex_);
    core_->pending_.cancel_all();
}

void Client::after(Duration delay, std::function<void()> done) {
    core_->callbacks().after(delay, std::move(done));
}

void Client::report_faults(const std::vector<std::string>& faults) {
    const std::lock_guard lock(core_->mutex_);
    if (std::exchange(core_->faults_, faults) != faults)
        core_->send_faults();
}

const Settings& Client::settings() const {
    return core_->settings();
}

std::optional<ScriptFacts> Client::script_facts() const {
    const std::lock_guard lock(core_->mutex_);
    return core_->mirror_.facts;
}

std::filesystem::path Client::state_dir() const {
    const std::lock_guard lock(core_->mutex_);
    return core_->state_dir_.value_or("");
}

CompletionMode Client::completion_mode(std::uint32_t job_id, bool in_setup) const {
    const std::lock_guard lock(core_->mutex_);
    return core_->known_mode(job_id, Sluid::none, in_setup).value_or(CompletionMode::block_nodes);
}

Result<> Client::wait_until_connected() {
    std::unique_lock lock(core_->mutex_);
    if (!core_->attempted_.wait_for(lock, settings().queue_timeout + std::chrono::seconds(5),
                                    [this] { return core_->first_attempt_.has_value(); }))
        return Error{"the supervisor does not answer"};
    return core_->pending_.is_connected() ? Result<>() : *core_->first_attempt_;
}

Outcome Client::call_and_wait(Call call) {
    return std::get<Outcome>(core_->submit_and_wait(std::move(call)));
}

Result<Inspection> Client::inspect(InspectionTarget target, Watcher watcher) {
    return expect<Inspection>(core_->submit_and_wait(std::move(target), std::move(watcher)));
}

Result<ScriptFacts> Client::serving_script() {
    return expect<reply::ServingScript>(core_->submit_and_wait(request::GetFacts{}))
        .transform(&reply::ServingScript::facts);
}

Result<Status> Client::status(const std::optional<RunFilter>& runs) {
    std::optional<Status> whole;
    for (std::uint64_t next = 0; !whole || next != 0;) {
        auto page =
            expect<reply::StatusPage>(core_->submit_and_wait(request::GetStatus{next, runs}));
        if (!page)
            return page.error();
        next = page->next_page;
        if (whole)
            std::ranges::move(page->status.runs, std::back_inserter(whole->runs));
        else
            whole = std::move(page->status);
    }
    return std::move(*whole);
}

Result<std::vector<ClosedRun>> Client::history(const RunFilter& runs, std::uint32_t most) {
    std::vector<ClosedRun> found;
    for (std::optional<std::uint64_t> next; next != 0U && found.size() < most;) {
        const auto wanted = static_cast<std::uint32_t>(most - found.size());
        auto page = expect<HistoryPage>(
            core_->submit_and_wait(request::GetHistory{next.value_or(0), runs, wanted}));
        if (!page)
            return page.error();
        next = page->next_page;
        std::ranges::move(page->runs, std::back_inserter(found));
    }
    return found;
}

Result<> Client::pause(std::string reason) {
    return expect_done(core_->submit_and_wait(request::SetPause{true, std::move(reason)}));
}

Result<> Client::resume() {
    return expect_done(core_->submit_and_wait(request::SetPause{}));
}

Result<ReloadReport> Client::reload() {
    return expect<ReloadReport>(core_->submit_and_wait(request::Reload{}));
}

Result<> Client::forget(Sluid sluid, bool force) {
    return expect_done(core_->submit_and_wait(request::Forget{sluid, force}));
}

Result<ReconcileReport> Client::reconcile(std::optional<JobList> jobs, bool apply) {
    return expect<ReconcileReport>(
        core_->submit_and_wait(request::Reconcile{std::move(jobs), apply}));
}

Sluid Client::make_sluid() {
    const std::lock_guard lock(core_->mutex_);
    return core_->sluids_.next(std::chrono::system_clock::now());
}

} // namespace sluarun
