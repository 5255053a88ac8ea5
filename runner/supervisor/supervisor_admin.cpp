// The part of Supervisor that answers an admin's status, history, pause, resume and reload.
#include "protocol/base/text.hpp"
#include "runner/supervisor/supervisor.hpp"

#include <unistd.h>

namespace sluarun {
namespace {

template <typename T>
Reply::Body reply_of(Result<T> result) {
    return result ? Reply::Body(*std::move(result)) : Reply::Body(result.error());
}

/// A counter that began at its first failure would hide that failure from Prometheus's rate().
void add_uncalled_functions(std::vector<FunctionCounts>& counted, const ScriptFacts& script) {
    for (const ScriptKind kind : all_kinds())
        for (const std::string_view name : contract_of(kind).names())
            if (script.defines(name) &&
                !std::ranges::contains(counted, name, &FunctionCounts::function))
                counted.push_back({std::string(name)});
}

} // namespace

/// Waits a little for an edit to be judged, so that an admin who has just saved sees the verdict.
void Supervisor::report(Session& session, const request::GetStatus& request,
                        const RequesterPointer& requester) {
    // Answers that are put off would escape the limit on a client's unread ones.
    if (request.page != 0 || !session.status_wait.expired())
        return send_status(request, *requester);
    const auto patience = std::make_shared<Timer>(loop_);
    session.status_wait = patience;
    const auto send = [this, request, requester] { send_status(request, *requester); };
    patience->start(2 * stall_after, send);
    script_.source().refresh([patience, send] {
        if (patience->pending())
            send();
        patience->cancel();
    });
}

void Supervisor::send_status(const request::GetStatus& request, Requester& requester) {
    reply::StatusPage answer{request.page == 0 ? status() : Status()};
    if (request.runs)
        answer.next_page = requests_.list(request.page, *request.runs, answer.status.runs);
    requester.answer(std::move(answer));
}

/// All but the runs.
Status Supervisor::status() {
    const ScriptPointer& script = script_.source().good();
    Status status{.pid = ::getpid(),
                  .uptime = Clock::now() - started_,
                  .script = settings_.script,
                  .script_usable = script != nullptr,
                  .script_problem = script_.source().problem(),
                  .journalled = journal_.is_on_disk(),
                  .journal_problem = journal_.problem(),
                  .dropped_log_records = log_.dropped(),
                  .failed_calls = failures_.list(),
                  .script_hash = script ? script->hash : "",
                  .settings_file = settings_.file,
                  .outage = runs_.outage(),
                  .pause = runs_.pause(),
                  .faults = hosts_.faults(),
                  .counts = runs_.counts()};
    for (const Setting& setting : all_settings())
        status.settings.emplace_back(setting.name, setting.show(settings_));
    for (const std::string& problem : {reconciler_.inventory_problem(), history_.problem()})
        if (!problem.empty())
            status.faults.push_back(problem);

    script_.source().report_stalls(status);
    for (const auto& [name, source] : other_scripts_)
        source.report_stalls(status);
    if (ownership_ && ownership_->has_stalled())
        status.stalls.emplace_back("reading the state-dir hangs");
    if (carry_over_.has_stalled())
        status.stalls.emplace_back("carrying over a host's earlier runs hangs");
    if (log_.has_stalled())
        status.stalls.emplace_back("a write to the log hangs");
    dispatcher_.report(status);
    if (script)
        add_uncalled_functions(status.functions, script->facts);
    return status;
}

void Supervisor::find_closed_runs(request::GetHistory request, const RequesterPointer& requester) {
    history_.find(std::move(request), [requester](Result<HistoryPage> page) {
        requester->answer(reply_of(std::move(page)));
    });
}

void Supervisor::set_pause(request::SetPause request, const RequesterPointer& requester) {
    constexpr std::size_t longest_reason = 500;
    if (request.reason.size() > longest_reason)
        return requester->answer(
            reply::Refused{formatted("the reason is longer than {} bytes", longest_reason)});
    std::optional<Standstill> pause = runs_.pause();
    if (request.is_paused) {
        pause = pause.value_or(Standstill{.since = Clock::since_1970().count()});
        if (!request.reason.empty())
            pause->reason = std::move(request.reason);
        log_.note(LogLevel::info,
                  formatted("paused{}{}", pause->reason.empty() ? "" : ": ", pause->reason));
    } else if (std::exchange(pause, std::nullopt)) {
        log_.note(LogLevel::info, "resumed");
    }
    runs_.set_pause(pause);

    // It holds at once. The answer says whether it will outlast a restart.
    const auto deadline = std::make_shared<Timer>(loop_);
    const auto answer = [requester](const Result<>& kept) {
        requester->answer(
            kept ? Reply::Body(reply::Done{})
                 : reply::Refused{"done, but a restart would undo it: " + kept.error().message});
    };
    deadline->start(5 * stall_after, [answer] { answer(Error{"a write to the journal hangs"}); });
    journal_.keep({std::move(pause)}, [deadline, answer](const Result<>& kept) {
        if (deadline->pending())
            answer(kept);
        deadline->cancel();
    });
}

void Supervisor::reload(const RequesterPointer& requester) {
    log_.reopen(); // Even if the file is bad, or a log that was rotated would go on growing.
    reloader_.reload([this, requester](Result<ReloadReport> report) {
        if (!report) {
            log_.note(LogLevel::error, "the settings stay as they were: " + report.error().message);
        } else if (!report->changed.empty()) {
            log_.reopen();
            log_.note(LogLevel::info, formatted("reloaded {}, which changes {}", report->file,
                                                joined(report->changed)));
            runs_.follow_settings();
            reconciler_.follow_settings();
            history_.follow_settings();
            dispatcher_.advance();
        }
        requester->answer(reply_of(std::move(report)));
    });
}

} // namespace sluarun
