#include "runner/supervisor/supervisor.hpp"

#include "protocol/base/overloaded.hpp"
#include "protocol/base/text.hpp"

#include <csignal>

namespace sluarun {
namespace {

using namespace std::chrono_literals;

/// Such a request may have lain in the socket until its sender was told that it failed, and left.
bool begins_something(const Request::Body& body) {
    return std::holds_alternative<request::StartJob>(body) || std::holds_alternative<Call>(body) ||
           std::holds_alternative<request::Forget>(body) ||
           std::holds_alternative<request::SetPause>(body) ||
           std::holds_alternative<request::Reconcile>(body);
}

Result<> check_request(const Request::Body& body) {
    const auto* call = std::get_if<Call>(&body);
    const auto* target = std::get_if<InspectionTarget>(&body);
    if ((call && call->invocation.kind == ScriptKind::none) ||
        (target && target->kind == ScriptKind::none))
        return Error{"the request names no kind of script"};
    Settings checked;
    if (call && call->timeout)
        return apply_setting(checked, "timeout", decimal(to_seconds(*call->timeout)));
    return {};
}

} // namespace

Supervisor::Supervisor(const Startup& startup, StartupResources resources, Descriptor host)
    : settings_(startup.settings),
      log_(loop_, settings_, std::move(resources.log_file),
           startup.is_private && settings_.log_file.empty() ? Log::Destination::host
                                                            : Log::Destination::person),
      state_folder_(std::move(resources.state_folder)),
      journal_(loop_, log_, std::move(resources.journal)),
      children_(loop_, settings_, log_, std::move(resources.fork_server)),
      dispatcher_(loop_, settings_, log_, children_),
      script_(loop_, settings_, dispatcher_, log_, journal_, resources.kept.scripts),
      runs_(loop_, settings_, log_, journal_, dispatcher_, script_),
      requests_(settings_, log_, journal_, runs_),
      hosts_(loop_, settings_, log_,
             {std::bind_front(&Supervisor::route, this), std::bind_front(&Supervisor::left, this)}),
      reconciler_(loop_, settings_, log_, script_, runs_, requests_, hosts_),
      carry_over_(loop_, log_, journal_, settings_.state_dir,
                  std::bind_front(&RunRequests::take_on, &requests_)),
      reloader_(loop_, startup, settings_), unrecovered_(std::move(resources.kept.runs)),
      timer_(loop_) {
    if (!startup.last_good_script.empty())
        script_.keep_in(startup.last_good_script);
    if (startup.shares_state_dir && state_folder_)
        ownership_.emplace(loop_, state_folder_, [this] { dispatcher_.advance(); });
    dispatcher_.obstacle = [this] { return obstacle(); };
    dispatcher_.on_ended = std::bind_front(&FailureArchive::keep_if_failed, &failures_);
    runs_.on_change = std::bind_front(&Hosts::broadcast, &hosts_);
    runs_.on_closing = std::bind_front(&History::add, &history_);
    runs_.set_pause(std::move(resources.kept.pause));
    for (const auto& [lease, turn] : resources.kept.freed)
        runs_.pools().remember(lease, turn);
    script_.on_change = [this](const ScriptPointer& script) {
        children_.link().preload(script);
        hosts_.broadcast(script->facts);
    };
    loop_.on_signal(SIGTERM, [this] { stop(); });
    loop_.on_signal(SIGINT, [this] { stop(); });
    loop_.on_signal(SIGHUP, [this] { log_.reopen(); });

    if (!resources.listening)
        log_.note(LogLevel::error, resources.listening.error().message +
                                       "; admin commands cannot reach this supervisor");
    else if (*resources.listening)
        listener_.emplace(loop_, log_, listening_socket(settings_), std::move(*resources.listening),
                          [this](Descriptor client) { hosts_.admit(std::move(client)); });
    if (host)
        host_ = hosts_.admit(std::move(host));
}

void Supervisor::serve() {
    if (journal_.is_on_disk())
        log_.note(LogLevel::info, formatted("serving {}; open runs in the journal: {}",
                                            settings_.script.string(), unrecovered_.size()));
    if (runs_.pause())
        log_.note(LogLevel::info, "still paused: setups and teardowns wait for `sluarun resume`");
    open_when_unlocked();
    // No script code runs before a private supervisor's host has said in what context.
    if (host_ == 0)
        begin();
    loop_.run();
}

void Supervisor::begin() {
    if (std::exchange(begun_, true))
        return;
    if (!settings_.script.empty())
        script_.source().refresh([this] {
            script_known_ = true;
            hosts_.broadcast(script_.facts());
        });
    for (StoredRun& run : std::exchange(unrecovered_, {}))
        requests_.recover(std::move(run));
}

/// A teardown must not overlap what is left of its own setup under the last supervisor.
void Supervisor::open_when_unlocked() {
    if (!state_folder_)
        return open({});
    const bool overdue = Clock::now() - started_ > settings_.timeout + settings_.kill_wait;
    if (overdue)
        log_.note(LogLevel::error, "programs that an earlier supervisor started are still running "
                                   "after timeout and kill-wait; going on without their end");
    const auto tried = [this, overdue](const std::shared_ptr<Result<Descriptor>>& lock) {
        if (!*lock)
            log_.note(LogLevel::error, lock->error().message);
        if (*lock && **lock)
            open(std::move(**lock));
        else if (overdue)
            open({});
        else if (!is_open_ && !stopping_)
            timer_.start(*lock ? 5ms : 1s, [this] { open_when_unlocked(); });
    };
    locker_.run([folder = state_folder_, overdue, tried] {
        return std::bind_front(
            tried, std::make_shared<Result<Descriptor>>(folder->take_calls_lock(overdue)));
    });
    // In case the file system hangs.
    timer_.start(
        std::max(started_ + settings_.timeout + settings_.kill_wait - Clock::now(), stall_after),
        [this] { open({}); });
}

void Supervisor::open(Descriptor calls_lock) {
    if (stopping_ || std::exchange(is_open_, true))
        return;
    children_.link().start(std::move(calls_lock));
    dispatcher_.advance();
}

std::string_view Supervisor::obstacle() const {
    if (!is_open_)
        return "programs that an earlier supervisor started were still running";
    if (ownership_ && ownership_->is_in_doubt())
        return "another controller may have taken the state-dir over";
    return {};
}

/// To the runs a stop is the same as a crash, so there is one way to recover, and it is in use.
void Supervisor::stop() {
    if (std::exchange(stopping_, true))
        return;
    listener_.reset();
    hosts_.disconnect_all();
    children_.link().shut_down([this] { loop_.stop(); });
    timer_.start(2 * settings_.kill_wait + 1s, [this] { loop_.stop(); });
}

void Supervisor::left(Session& session) {
    if (session.id == host_)
        return stop();
    for (const auto& [theirs, ours] : session.residents)
        dispatcher_.end_resident(ours);
}

void Supervisor::route(Session& session, Request request) {
    if (auto* hello = std::get_if<request::Hello>(&request.body);
        hello && session.id == host_ && !begun_) {
        dispatcher_.set_context(hello->context);
        log_.set_cluster(hello->context.cluster);
    }
    begin();

    if (begins_something(request.body) && session.has_hung_up())
        return;
    if (const auto checked = check_request(request.body); !checked)
        return session.send(checked.error(), request.id);
    const auto requester = [&] { return session.open_request(request); };
    std::visit(
        Overloaded{
            [&](request::Hello& hello) { greet(session, std::move(hello)); },
            [&](request::StartJob& job) { requests_.start(std::move(job), requester()); },
            [&](request::CompleteJob& job) { requests_.complete(std::move(job), requester()); },
            [&](Call& call) { submit(session, std::move(call), requester()); },
            [&](InspectionTarget& target) {
                const RequesterPointer asker = requester();
                source_of(target.script, target.kind)
                    .inspect_file(target, asker,
                                  [asker](Inspection found) { asker->answer(std::move(found)); });
            },
            [&](request::GetStatus& status) { report(session, status, requester()); },
            [&](request::GetHistory& search) { find_closed_runs(std::move(search), requester()); },
            [&](request::SetPause& pause) { set_pause(std::move(pause), requester()); },
            [&](request::Reload&) { reload(requester()); },
            [&](request::HostFaults& host) { session.faults = std::move(host.faults); },
            [&](request::Forget& run) { requests_.forget(run, requester()); },
            [&](request::Withdraw& start) { requests_.withdraw(start, requester()); },
            [&](request::Reconcile& search) { reconciler_.search(std::move(search), requester()); },
            [&](request::Cancel&) { session.cancel(request.id); },
            [&](request::EndResident& end) {
                if (const auto names = session.residents.extract(end.resident))
                    dispatcher_.end_resident(names.mapped());
                session.send(reply::Done{}, request.id);
            },
            [&](request::Jobs& jobs) { hosts_.jobs_arrived(request.id, std::move(jobs.list)); },
            [&](request::Ping&) { session.send(reply::Done{}); },
            [&](request::GetFacts&) { script_.describe_to(requester()); },
        },
        request.body);
}

void Supervisor::greet(Session& session, request::Hello hello) {
    if (hello.earlier_state_dir.empty())
        return welcome(session, std::move(hello));
    carry_over_.from(hello.earlier_state_dir,
                     [this, hello, weak = session.weak_from_this()](const auto& refusal) {
                         if (const auto waiting = weak.lock())
                             refusal ? waiting->send(*refusal) : welcome(*waiting, hello);
                     });
}

void Supervisor::welcome(Session& session, request::Hello hello) {
    session.hello = std::move(hello);
    session.send(reply::RunsFollow{});
    if (session.hello.mirrors_runs) {
        for (const auto& [serial, run] : runs_.all())
            if (run.announced)
                session.send(run.stored.summary);
        if (script_known_)
            session.send(script_.facts());
    }
    std::error_code ignored;
    session.send(reply::Welcome{journal_.is_on_disk() ? absolute(settings_.state_dir, ignored) : "",
                                journal_.has_store()});
    if (session.hello.supplies_jobs)
        reconciler_.schedule();
}

ScriptSource& Supervisor::source_of(const std::string& path, ScriptKind kind) {
    if (path.empty() && kind == ScriptKind::switch_script)
        return script_.source();
    const std::string file = path.empty() ? settings_.script.string() : path;
    return other_scripts_.try_emplace({file, kind}, loop_, settings_, dispatcher_, log_, file, kind)
        .first->second;
}

void Supervisor::submit(Session& session, Call call, const RequesterPointer& requester) {
    if (const ResidentId theirs = call.resident; theirs != ResidentId::none) {
        const auto [names, is_new] = session.residents.try_emplace(theirs);
        call.resident = names->second = is_new ? dispatcher_.new_resident() : names->second;
        if (call.ends_resident)
            session.residents.erase(names);
    }
    ScriptSource& source = source_of(call.script, call.invocation.kind);
    const auto deadline = Clock::time_point(requester->made_at) + settings_.queue_timeout;
    const bool expires = !call.urgent;
    // Nothing else could tell when such a lease is over.
    Lender lender = dispatcher_.is_dry_run() ? runs_.lend_outside_a_run(call) : Lender();
    const CallId id = source.submit(
        {.call = std::move(call),
         .observer = requester,
         .deadline = expires ? std::optional(deadline) : std::nullopt,
         .done = [requester](Outcome outcome) { requester->answer(std::move(outcome)); },
         .lender = std::move(lender)});
    requester->on_cancel = [this, id] { dispatcher_.cancel(id); };
}

} // namespace sluarun
