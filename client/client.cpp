#include "client/client.hpp"

#include "client/exchange.hpp"
#include "client/files.hpp"
#include "protocol/exception_text.hpp"
#include "protocol/managed_jobs.hpp"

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

template <typename Expected, typename Callback>
Exchange::Answer as_callback(Strand& callbacks, Callback done) {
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
        std::unique_ptr<Client> client(new Client(std::make_unique<Exchange>(std::move(options))));
        fillers.clear(); // Or the link would rely on these, and they could go at any moment.
        client->exchange_->open();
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

Client::Client(std::unique_ptr<Exchange> exchange) : exchange_(std::move(exchange)) {}

// NOLINTNEXTLINE(bugprone-exception-escape): a client that cannot be closed would call back later.
Client::~Client() {
    exchange_->close();
}

Ticket Client::start_job(JobRecord job, StartCallback done, Watcher watcher) {
    if (!manages(settings(), job))
        return Ticket::none;
    auto answer = [this, done = std::move(done)](const Request& start, Reply::Body body) {
        auto& result = std::get<StartResult>(body);
        const request::Withdraw undo = withdrawal_of(start, result, true);
        exchange_->callbacks().post([this, done, undo, result = std::move(result)] {
            if (done(result) == Disposition::undo && result.is_owed_teardown())
                exchange_->submit(undo, nullptr);
        });
    };
    return exchange_->submit(request::StartJob{std::move(job), make_sluid()}, std::move(answer),
                             std::move(watcher));
}

Completion Client::complete_job(JobRecord job, CompleteCallback done, Watcher watcher) {
    return exchange_->complete(std::move(job),
                               as_callback<CompleteResult>(exchange_->callbacks(), std::move(done)),
                               std::move(watcher));
}

Ticket Client::retry(const RunSummary& run, CompleteCallback done, Watcher watcher) {
    return exchange_->submit(
        request::CompleteJob{.job = job_naming(run.job_id, run.sluid), .only_if_owed = true},
        as_callback<CompleteResult>(exchange_->callbacks(), std::move(done)), std::move(watcher));
}

Ticket Client::call(Call call, CallCallback done, Watcher watcher) {
    return exchange_->submit(std::move(call),
                             as_callback<Outcome>(exchange_->callbacks(), std::move(done)),
                             std::move(watcher));
}

ResidentId Client::new_resident() {
    return ResidentId{static_cast<std::uint64_t>(make_sluid())};
}

void Client::end_resident(ResidentId resident) {
    exchange_->submit(request::EndResident{resident}, [](const auto&...) {});
}

void Client::cancel(Ticket ticket) {
    exchange_->cancel(ticket);
}

void Client::flush() {
    exchange_->cancel_all();
}

void Client::after(Duration delay, std::function<void()> done) {
    exchange_->callbacks().after(delay, std::move(done));
}

const Settings& Client::settings() const {
    return exchange_->settings();
}

std::optional<ScriptFacts> Client::script_facts() const {
    return exchange_->script_facts();
}

std::filesystem::path Client::state_dir() const {
    return exchange_->state_dir();
}

CompletionMode Client::completion_mode(std::uint32_t job_id) const {
    return exchange_->completion_mode(job_id);
}

Result<> Client::wait_until_connected() {
    return exchange_->wait_until_connected();
}

Outcome Client::call_and_wait(Call call) {
    return std::get<Outcome>(exchange_->submit_and_wait(std::move(call)));
}

Result<Inspection> Client::inspect(std::string script, ScriptKind kind, Watcher watcher) {
    return expect<Inspection>(
        exchange_->submit_and_wait(request::Inspect{std::move(script), kind}, std::move(watcher)));
}

Result<ScriptFacts> Client::serving_script() {
    auto script = expect<reply::ServingScript>(exchange_->submit_and_wait(request::GetFacts{}));
    if (!script)
        return script.error();
    return std::move(script->facts);
}

Result<Status> Client::status() {
    std::optional<Status> whole;
    for (std::uint64_t next = 0; !whole || next != 0;) {
        auto page = expect<reply::StatusPage>(exchange_->submit_and_wait(request::GetStatus{next}));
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

Result<> Client::forget(Sluid sluid, bool force) {
    const auto done =
        expect<reply::Done>(exchange_->submit_and_wait(request::Forget{sluid, force}));
    return done ? Result<>() : done.error();
}

Result<ReconcileReport> Client::reconcile(std::optional<JobList> jobs, bool apply) {
    return expect<ReconcileReport>(
        exchange_->submit_and_wait(request::Reconcile{std::move(jobs), apply}));
}

Sluid Client::make_sluid() {
    return exchange_->make_sluid();
}

} // namespace sluarun
