// sluarun history.
#include "protocol/base/json.hpp"
#include "protocol/base/mapped.hpp"
#include "runner/cli/admin/run_view.hpp"
#include "runner/cli/admin/service.hpp"
#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/report/report_json.hpp"

namespace sluarun::cli {
namespace {

Value verdict_json(const CallVerdict& call) {
    if (call.verdict.empty())
        return {};
    return Dictionary{{"verdict", call.verdict}, {"cause", text_or_null(call.cause)}};
}

/// What went wrong for good, if anything did.
std::string message_of(const ClosedRun& run) {
    const bool is_left = run.teardown.verdict != CallVerdict::ok && !run.teardown.cause.empty();
    return is_left ? run.teardown.cause : run.setup.cause;
}

Value closed_run_json(const ClosedRun& run) {
    RunSummary summary = run.summary;
    summary.message = message_of(run);
    Dictionary object = run_json(summary, "closed", run.jobinfo);
    object.append_range(Dictionary{{"ended", run.ended / 1000},
                                   {"setup", verdict_json(run.setup)},
                                   {"teardown", verdict_json(run.teardown)}});
    return object;
}

std::string time_of(std::int64_t unix_milliseconds) {
    return local_time(unix_milliseconds / 1000);
}

std::string account_of(const CallVerdict& call) {
    if (call.cause.empty())
        return call.verdict.empty() ? "none was owed" : call.verdict;
    return formatted(
        "{}{} {}", call.verdict,
        call.verdict == CallVerdict::failed ? ":" : ", after it had failed:", call.cause);
}

void show_in_full(const Console& console, const ClosedRun& run) {
    const RunSummary& summary = run.summary;
    console.line(formatted("Job {}, sluid {}{}{}", summary.job_id, to_string(summary.sluid),
                           summary.user.empty() ? "" : ", user ", summary.user),
                 Tone::heading);
    console.item("nodes", shortened(summary.nodes, 2000));
    console.item("time", formatted("{} to {}", time_of(summary.since), time_of(run.ended)));
    console.item("jobinfo", run.jobinfo ? shortened(to_json(*run.jobinfo), 2000) : "nil");
    if (!summary.script_hash.empty())
        console.item("script", summary.script_hash);
    console.item("setup", account_of(run.setup));
    console.item("teardown", account_of(run.teardown));
}

void show_table(const Console& console, const std::vector<ClosedRun>& runs) {
    std::vector<Console::Row> rows{
        {"ENDED", "JOB", "USER", "LASTED", "SETUP", "TEARDOWN", "NODES"}};
    for (const auto& [run, jobinfo, ended, setup, teardown] : runs)
        rows.push_back({time_of(ended), std::to_string(run.job_id),
                        run.user.empty() ? "-" : shortened(run.user, 12),
                        readable(std::chrono::milliseconds(ended - run.since)), setup.verdict,
                        teardown.verdict.empty() ? "-" : teardown.verdict,
                        shortened(run.nodes, 20)});
    console.table(rows);
}

} // namespace

Result<CommandResult> command::history(const Arguments& arguments, const Console& console) {
    const auto filter = wanted_runs(arguments);
    const auto service = filter ? reach_service_anyway(arguments) : filter.error();
    // One more shows whether there are more.
    const std::uint32_t asked = std::max(arguments.limit, arguments.limit + 1);
    auto runs = service ? service->client->history(*filter, asked) : service.error();
    if (!runs)
        return runs.error();
    const bool has_more = runs->size() > arguments.limit;
    if (has_more)
        runs->pop_back();
    if (arguments.json)
        return CommandResult{
            .json = {{"runs", mapped(*runs, closed_run_json)}, {"more", has_more}}};

    if (runs->empty() && !has_more)
        console.prose("No closed run matches; 'sluarun status' has those that are open.");
    else if (filter->job_id || filter->sluid)
        std::ranges::for_each(*runs, std::bind_front(show_in_full, std::cref(console)));
    else
        show_table(console, *runs);
    if (has_more)
        console.prose("There are older runs: --limit shows more.", Tone::notice);
    return CommandResult{};
}

} // namespace sluarun::cli
