// sluarun status.
#include "protocol/base/mapped.hpp"
#include "protocol/base/text.hpp"
#include "runner/cli/admin/service.hpp"
#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/report/report_json.hpp"

namespace sluarun::cli {
namespace {

std::size_t failed_teardowns(const Status& status) {
    return std::ranges::count(status.runs, RunState::failed,
                              [](const RunDetail& run) { return run.summary.state; });
}

/// What needs an admin, the gravest first.
std::vector<std::string> problems_of(const Status& status) {
    std::vector<std::string> problems;
    const std::string_view script_problem = first_line(status.script_problem);
    if (!status.script_usable)
        problems.push_back(formatted("no usable script: {}", script_problem));
    if (!status.journal_problem.empty())
        problems.push_back("setups are refused: " + status.journal_problem);
    std::ranges::copy(status.stalls, std::back_inserter(problems));
    if (const std::size_t failed = failed_teardowns(status); failed > 0)
        problems.push_back(counted(failed, "teardown") + " failed");
    if (status.script_usable && !script_problem.empty())
        problems.push_back(formatted("an edit is being ignored: {}", script_problem));
    return problems;
}

Value run_json(const RunDetail& detail) {
    const RunSummary& run = detail.summary;
    return Dictionary{
        {"sluid", to_string(run.sluid)},       {"job_id", run.job_id},
        {"state", to_string(run.state)},       {"nodes", run.nodes},
        {"since", run.since / 1000},           {"jobinfo", detail.jobinfo.value_or(Value())},
        {"message", text_or_null(run.message)}};
}

Value call_in_flight_json(const CallInFlight& call) {
    return Dictionary{{"call", call.call},
                      {"function", call.function},
                      {"job_id", call.job_id},
                      {"sluid", sluid_or_null(call.sluid)},
                      {"seconds", to_seconds(call.elapsed)}};
}

Value saved_call_json(const SavedCall& call) {
    return Dictionary{{"file", call.file},     {"function", call.function},
                      {"job_id", call.job_id}, {"sluid", sluid_or_null(call.sluid)},
                      {"time", call.time},     {"cause", call.cause}};
}

Dictionary status_json(const Status& status, const std::vector<std::string>& problems) {
    Dictionary endings;
    for (const auto& [ending, count] : status.endings)
        endings.emplace_back(to_string(ending), count);
    const Latency& latency = status.latency;
    return {{"pid", status.pid},
            {"uptime", to_seconds(status.uptime)},
            {"problems", List(problems.begin(), problems.end())},
            {"script", status.script},
            {"script_usable", status.script_usable},
            {"script_problem", text_or_null(status.script_problem)},
            {"journalled", status.journalled},
            {"journal_problem", text_or_null(status.journal_problem)},
            {"calls", mapped(status.calls, call_in_flight_json)},
            {"queued", status.queued},
            {"endings", std::move(endings)},
            {"latency", Dictionary{{"p50", to_seconds(latency.median)},
                                   {"p90", to_seconds(latency.p90)},
                                   {"p99", to_seconds(latency.p99)},
                                   {"max", to_seconds(latency.longest)}}},
            {"dropped_log_records", status.dropped_log_records},
            {"failed_calls", mapped(status.failed_calls, saved_call_json)},
            {"runs", mapped(status.runs, run_json)}};
}

void show_activity(const Console& console, const Status& status) {
    console.item("script", status.script);
    console.item("calls", formatted("{} running, {} queued", status.calls.size(), status.queued));
    std::string endings;
    for (const auto& [ending, count] : status.endings)
        if (count > 0)
            endings += formatted("{}{} {}", endings.empty() ? "" : ", ", count, to_string(ending));
    if (!endings.empty()) {
        const Latency& latency = status.latency;
        console.item("endings", endings);
        console.item("latency", formatted("p50 {}, p90 {}, p99 {}, max {}",
                                          readable(latency.median), readable(latency.p90),
                                          readable(latency.p99), readable(latency.longest)));
    }
    if (status.dropped_log_records > 0)
        console.item("log", counted(status.dropped_log_records, "record") + " dropped");
}

void show_calls(const Console& console, const std::vector<CallInFlight>& calls) {
    std::vector<Console::Row> rows{{"CALL", "FUNCTION", "JOB", "TIME"}};
    for (const CallInFlight& call : calls)
        rows.push_back({std::to_string(call.call), call.function,
                        call.job_id == 0 ? "-" : std::to_string(call.job_id),
                        readable(call.elapsed)});
    console.line("");
    console.table(rows);
}

void show_runs(const Console& console, const std::vector<RunDetail>& runs) {
    const Duration now = std::chrono::system_clock::now().time_since_epoch();
    std::vector<Console::Row> rows{{"SLUID", "JOB", "STATE", "AGE", "NODES"}};
    for (const auto& [run, jobinfo] : runs)
        rows.push_back(
            {to_string(run.sluid), std::to_string(run.job_id), std::string(to_string(run.state)),
             readable(now - std::chrono::milliseconds(run.since)), shortened(run.nodes, 28)});
    console.line("");
    console.table(rows);
    for (const auto& [run, jobinfo] : runs)
        if (!run.message.empty())
            console.prose(formatted("Job {}: {}", run.job_id, first_line(run.message)));
}

void show_failed_calls(const Console& console, std::span<const SavedCall> calls) {
    constexpr std::size_t most = 5;
    console.line("");
    console.line("Recent failed calls, for 'sluarun call SCRIPT --replay FILE'", Tone::heading);
    if (calls.size() > most)
        console.item("", formatted("(--json has {} more)", calls.size() - most));
    for (const SavedCall& call : calls.last(std::min(calls.size(), most)))
        console.item(readable(std::chrono::seconds(
                         std::max<std::int64_t>(std::time(nullptr) - call.time, 1))),
                     formatted("job {}, {}: {}\n{}", call.job_id, call.function,
                               printable(call.cause), call.file));
}

void show_status(const Console& console, const Status& status,
                 const std::vector<std::string>& problems) {
    console.line(formatted("Supervisor {}, up {}, {}{}", status.pid, readable(status.uptime),
                           counted(status.runs.size(), "open run"),
                           status.journalled ? "" : ", no journal"),
                 Tone::heading);
    show_activity(console, status);
    for (const std::string& problem : problems)
        console.item("problem", problem, Tone::bad);
    if (!status.calls.empty())
        show_calls(console, status.calls);
    if (!status.runs.empty())
        show_runs(console, status.runs);
    if (!status.failed_calls.empty())
        show_failed_calls(console, status.failed_calls);
}

/// As Nagios plugins write it, with measurements after the bar.
std::string monitoring_line(const Status& status, const std::vector<std::string>& problems) {
    std::string text = joined(problems, "; ");
    std::ranges::replace(text, '|', '/');
    return formatted("SLUARUN {} - {} | runs={} failed={} calls={} queued={}",
                     problems.empty() ? "OK" : "WARNING",
                     problems.empty() ? counted(status.runs.size(), "open run") : text,
                     status.runs.size(), failed_teardowns(status), status.calls.size(),
                     status.queued);
}

} // namespace

Result<CommandResult> command::status(const Arguments& arguments, const Console& console) {
    // A monitoring system will not wait for a silent supervisor as long as a setup would.
    Arguments impatient = arguments;
    impatient.setting_flags.emplace(impatient.setting_flags.begin(), "queue-timeout", "3");
    const auto service = reach_service(impatient);
    const auto status = service ? service->client->status() : service.error();
    if (!status && arguments.check && !arguments.json) {
        console.line("SLUARUN CRITICAL - " + status.error().message);
        return CommandResult{ExitStatus::not_carried_out};
    }
    if (!status)
        return status.error();

    const std::vector<std::string> problems = problems_of(*status);
    CommandResult report{success_if(!arguments.check || problems.empty())};
    if (arguments.json)
        report.json = status_json(*status, problems);
    else if (arguments.check)
        console.line(monitoring_line(*status, problems));
    else
        show_status(console, *status, problems);
    return report;
}

} // namespace sluarun::cli
