// sluarun reconcile.
#include "protocol/base/text.hpp"
#include "runner/cli/admin/service.hpp"
#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/arguments/job_input.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/report/report_json.hpp"
#include "runner/jobfile/job_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace sluarun::cli {
namespace {

using Clock = std::chrono::system_clock;
using Standing = Finding::Standing;

/// When the list was fetched: as its file was written, or now if it comes down a pipe.
Clock::time_point fetch_time(const std::string& name) {
    struct stat file{};
    const int failed = name == "-" ? ::fstat(STDIN_FILENO, &file) : ::stat(name.c_str(), &file);
    if (failed != 0 || !S_ISREG(file.st_mode))
        return Clock::now();
    return Clock::from_time_t(file.st_mtim.tv_sec) + Duration(file.st_mtim.tv_nsec);
}

Result<std::optional<JobList>> given_list(const std::string& name) {
    if (name.empty())
        return std::nullopt;
    const Clock::time_point fetched = fetch_time(name);
    // It would pass for a fresh list, in which a job that has started since is missing.
    if (fetched > Clock::now() + std::chrono::seconds(2))
        return about_input(name, {"it was modified in the future, so its age is unknown; fetch it "
                                  "again, or pipe it in"});
    const auto content = read_input(name, max_job_file_bytes);
    if (!content)
        return content.error();
    auto jobs = jobfile::read_job_list(*content);
    if (!jobs)
        return about_input(name, jobs.error());
    return JobList{*std::move(jobs), std::max<Duration>(Clock::now() - fetched, {})};
}

std::string_view to_string(Standing verdict) {
    constexpr std::array names{"suspect", "orphan", "undecided", "foreign"};
    return names.at(static_cast<std::size_t>(verdict));
}

Dictionary report_json(const ReconcileReport& report, bool applied) {
    List findings;
    for (const Finding& finding : report.findings)
        findings.emplace_back(Dictionary{{"verdict", to_string(finding.verdict)},
                                         {"sluid", sluid_or_null(finding.sluid)},
                                         {"job_id", finding.job_id},
                                         {"nodes", finding.nodes},
                                         {"from_inventory", finding.from_inventory},
                                         {"torn_down", finding.torn_down},
                                         {"message", text_or_null(finding.message)}});
    List bad_nodes;
    for (const BadNode& node : report.bad_nodes)
        bad_nodes.emplace_back(Dictionary{
            {"name", node.name}, {"reason", node.reason}, {"past_grace", node.past_grace}});
    return {{"applied", applied},
            {"findings", std::move(findings)},
            {"bad_nodes", std::move(bad_nodes)},
            {"inventory_problem", text_or_null(report.inventory_problem)}};
}

void show_findings(const Console& console, const std::vector<Finding>& findings) {
    std::vector<Console::Row> rows{{"VERDICT", "SLUID", "JOB", "FOUND IN", "NODES"}};
    for (const Finding& finding : findings)
        rows.push_back({std::string(finding.torn_down ? "torn down" : to_string(finding.verdict)),
                        finding.sluid == Sluid::none ? "-" : sluarun::to_string(finding.sluid),
                        finding.job_id == 0 ? "-" : std::to_string(finding.job_id),
                        finding.from_inventory ? "inventory" : "journal",
                        shortened(finding.nodes, 28)});
    console.table(rows);
    for (const Finding& finding : findings)
        if (!finding.message.empty())
            console.prose(formatted("Job {}: {}", finding.job_id, finding.message));
}

void show_report(const Console& console, const ReconcileReport& report, bool applied) {
    if (report.findings.empty())
        console.line("No orphans.", Tone::good);
    else
        show_findings(console, report.findings);
    for (const BadNode& node : report.bad_nodes)
        console.prose(formatted("Bad node {}: {}", node.name, node.reason), Tone::notice);
    if (!report.inventory_problem.empty())
        console.prose("The inventory was not used: " + report.inventory_problem, Tone::bad);
    if (std::ranges::contains(report.findings, Standing::suspect, &Finding::verdict))
        console.prose("A suspect becomes an orphan once a second list, fetched orphan-grace "
                      "later, also shows its job gone.");
    if (!applied && std::ranges::contains(report.findings, Standing::orphan, &Finding::verdict))
        console.prose("Nothing was changed: --apply tears the orphans down.");
}

} // namespace

Result<CommandResult> command::reconcile(const Arguments& arguments, const Console& console) {
    const auto service = reach_service(arguments);
    auto jobs = service ? given_list(arguments.job_file) : service.error();
    const auto report =
        jobs ? service->client->reconcile(*std::move(jobs), arguments.apply) : jobs.error();
    if (!report)
        return report.error();
    show_report(console, *report, arguments.apply);
    const auto survived = [&](const Finding& finding) {
        return arguments.apply && finding.verdict == Standing::orphan && !finding.torn_down;
    };
    return CommandResult{success_if(report->inventory_problem.empty() &&
                                    std::ranges::none_of(report->findings, survived)),
                         report_json(*report, arguments.apply)};
}

} // namespace sluarun::cli
