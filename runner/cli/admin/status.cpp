// sluarun status.
#include "protocol/base/mapped.hpp"
#include "protocol/base/text.hpp"
#include "runner/cli/admin/problems.hpp"
#include "runner/cli/admin/prometheus.hpp"
#include "runner/cli/admin/run_view.hpp"
#include "runner/cli/admin/service.hpp"
#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/report/report_json.hpp"

#include <map>
#include <set>

namespace sluarun::cli {
namespace {

Value open_run_json(const RunDetail& detail) {
    const RunSummary& run = detail.summary;
    Dictionary object = run_json(run, shown_state(run), detail.jobinfo);
    object.emplace_back("leases", to_value(detail.leases));
    object.emplace_back("failed_since",
                        run.failed_since ? Value(*run.failed_since / 1000) : Value());
    return object;
}

Value standstill_json(const std::optional<Standstill>& standstill) {
    if (!standstill)
        return {};
    return Dictionary{{"since", standstill->since / 1000},
                      {"reason", text_or_null(standstill->reason)}};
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
    Dictionary object{
        {"pid", status.pid},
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
        {"script_hash", text_or_null(status.script_hash)},
        {"settings_file", text_or_null(status.settings_file)},
        {"settings", Dictionary(status.settings.begin(), status.settings.end())},
        {"outage", standstill_json(status.outage)},
        {"pause", standstill_json(status.pause)},
        {"run_counts", Dictionary(status.counts.by_state.begin(), status.counts.by_state.end())}};
    object.emplace_back("runs",
                        mapped(status.runs, open_run_json)); // A list above would be copied.
    return object;
}

void show_settings(const Console& console, const Status& status) {
    std::vector<std::string> words;
    for (const auto& [name, value] : status.settings)
        if (name != "script" && !value.empty())
            words.push_back(formatted("{}={}", name, value));
    if (!status.settings_file.empty())
        console.item("config", status.settings_file);
    console.item("settings", joined(words, " "));
}

void show_activity(const Console& console, const Status& status) {
    console.item("script", status.script);
    if (!status.script_hash.empty())
        console.item("sha256", status.script_hash);
    show_settings(console, status);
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
    std::vector<Console::Row> rows{{"SLUID", "JOB", "STATE", "AGE", "NODES"}};
    // In an outage all have the same.
    std::map<std::string_view, std::vector<std::string>> jobs_by_message;
    for (const auto& [run, jobinfo, leases] : runs) {
        rows.push_back({to_string(run.sluid), std::to_string(run.job_id),
                        std::string(shown_state(run)), readable(time_since(run.since)),
                        shortened(run.nodes, 28)});
        if (!run.message.empty())
            jobs_by_message[first_line(run.message)].push_back(std::to_string(run.job_id));
    }
    console.line("");
    console.table(rows);
    for (const auto& [message, jobs] : jobs_by_message)
        console.prose(formatted("Job{} {}: {}", jobs.size() > 1 ? "s" : "", joined(jobs), message));
    std::set<std::uint32_t> failed;
    for (const RunDetail& run : runs)
        if (run.summary.state == RunState::failed)
            failed.insert(run.summary.job_id);
        else if (failed.erase(run.summary.job_id) > 0)
            console.prose(
                formatted("Job {} runs again, so its failed teardown is not repeated by itself "
                          "meanwhile. "
                          "If the script goes by the sluid, 'sluarun retry --all' is safe.",
                          run.summary.job_id),
                Tone::notice);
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
                           counted(open_runs(status), "open run"),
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
    return formatted("SLUARUN {} - {} | runs={} failed={} calls={} queued={} waiting={}",
                     problems.empty() ? "OK" : "WARNING",
                     problems.empty() ? counted(open_runs(status), "open run") : text,
                     open_runs(status), status.counts.failed_teardowns, status.calls.size(),
                     status.queued, runs_in(status, waiting_state));
}

void keep_only_wanted(Status& status, const RunFilter& filter) {
    std::set<Sluid> open;
    for (const RunDetail& run : status.runs)
        open.insert(run.summary.sluid);
    const auto is_unwanted = [&](const auto& call) {
        return !open.contains(call.sluid) && !filter.matches({call.sluid, call.job_id});
    };
    std::erase_if(status.calls, is_unwanted);
    std::erase_if(status.failed_calls, is_unwanted);
}

} // namespace

Result<CommandResult> command::status(const Arguments& arguments, const Console& console) {
    const auto filter = wanted_runs(arguments);
    if (!filter)
        return filter.error();
    const bool is_filtered = !arguments.subject.empty() || !arguments.node.empty();
    if (arguments.prometheus && (arguments.json || arguments.check))
        return Error{"--prometheus goes with neither --json nor --check"};
    if (is_filtered && (arguments.prometheus || arguments.check))
        return Error{
            "--check and --prometheus are about the whole supervisor, so they take no RUN or node"};

    const auto service = reach_service_anyway(impatient(arguments));
    const bool lists_runs = arguments.json || (!arguments.check && !arguments.prometheus);
    auto status = service
                      ? service->client->status(lists_runs ? std::optional(*filter) : std::nullopt)
                      : service.error();
    if (status && service->settings_fault)
        status->faults.push_back("a restart would fail: " + service->settings_fault->message);
    if (arguments.prometheus)
        write_output(prometheus_text(status));
    if (!status && arguments.check && !arguments.json) {
        console.line("SLUARUN CRITICAL - " + status.error().message);
        return CommandResult{ExitStatus::not_carried_out};
    }
    if (!status)
        return status.error();

    const std::vector<std::string> problems = problems_of(*status);
    CommandResult report{success_if(!arguments.check || problems.empty())};
    if (is_filtered)
        keep_only_wanted(*status, *filter);
    if (arguments.json)
        report.json = status_json(*status, problems);
    else if (arguments.check)
        console.line(monitoring_line(*status, problems));
    else if (!arguments.prometheus)
        show_status(console, *status, problems);
    if (is_filtered && status->runs.empty())
        console.prose("No open run matches; 'sluarun history' has those that have closed.");
    return report;
}

} // namespace sluarun::cli
