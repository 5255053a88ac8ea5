// sluarun start, complete, retry and forget: the commands that change a service's runs.
#include "protocol/base/text.hpp"
#include "runner/cli/admin/service.hpp"
#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/arguments/job_input.hpp"
#include "runner/cli/report/report_json.hpp"
#include "runner/cli/switch/job_driver.hpp"

#include <ranges>

namespace sluarun::cli {
namespace {

HostHooks showing_waits(const Console& console) {
    return {.call_waits = [&console](std::uint32_t job_id, const CallWait& wait) {
        console.prose(formatted("Job {} waits: {}", job_id, wait.reason), Tone::notice);
    }};
}

Result<std::pair<JobReport, RunResults>> go_through_service(const Arguments& arguments,
                                                            const Console& console, InputJob job,
                                                            void (JobDriver::*act)()) {
    auto service = reach_service(arguments, showing_waits(console));
    if (!service)
        return service.error();
    JobReport report{ScriptKind::switch_script, std::move(job.record), std::move(job.warnings)};
    Timeline timeline(console, report.kind);
    timeline.show_new_warnings(report.warnings);
    CallRecorder recorder(report, console, {.log_level = service->settings.log_level},
                          arguments.json);
    JobDriver driver(*service->client, report, recorder);
    (driver.*act)();
    service->client.reset();
    timeline.show_new_warnings(report.warnings);
    return std::pair(std::move(report), driver.results());
}

std::string name_of(std::uint32_t job_id, Sluid sluid) {
    if (sluid == Sluid::none)
        return formatted("job {}", job_id);
    return job_id == 0 ? "sluid " + to_string(sluid)
                       : formatted("job {} (sluid {})", job_id, to_string(sluid));
}

void tell_setup(const Console& console, const JobReport& report, const RunResults& results) {
    const std::string name = name_of(report.job.job_id(), report.job.sluid());
    // The script's own failure has been shown, but a setup can fail after the script succeeded.
    const bool is_unexplained =
        report.job_failed &&
        (report.calls.empty() || judge_setup(report.calls.back().outcome).succeeded);
    if (report.job_failed)
        console.prose(formatted("The setup of {} failed{}.{}", name,
                                is_unexplained ? ": " + results.setup->message : "",
                                results.teardown_owed ? " 'sluarun complete' tears down what it "
                                                        "may have left."
                                                      : ""),
                      Tone::bad);
    else if (results.teardown_owed)
        console.prose(formatted("Set up {}.", name), Tone::good);
    else if (results.setup)
        console.prose(formatted("No jobinfo for {}, so no teardown is owed.", name));
}

void tell_teardown(const Console& console, const std::string& name, const CompleteResult& result) {
    if (result.code == slurm_success && !result.message.empty())
        return console.prose(formatted("Nothing was torn down for {}: {}.", name, result.message));
    if (result.code == slurm_success)
        return console.prose(formatted("Tore down {}.", name), Tone::good);
    console.prose(formatted("The teardown of {} failed: {}", name, result.message), Tone::bad);
    if (result.drain && !result.nodes.empty())
        console.prose("Slurm would drain " + result.nodes + '.');
}

Result<RunSummary> find_run(const Status& status, const std::string& name) {
    const auto job_id = parse_number<std::uint32_t>(name);
    const auto sluid = parse_sluid(name);
    if (!job_id && !sluid)
        return Error{formatted("{} is neither a sluid nor a job id", in_quotes(name))};
    std::vector<RunSummary> found;
    std::string sluids;
    for (const RunDetail& run : status.runs)
        if (run.summary.job_id == job_id || run.summary.sluid == sluid) {
            found.push_back(run.summary);
            sluids += ' ' + to_string(run.summary.sluid);
        }
    if (found.empty())
        return Error{formatted("{} {} has no open run", job_id ? "job" : "sluid", name)};
    if (found.size() > 1)
        return Error{formatted("job {} has several runs; name one of{}", name, sluids)};
    return found.front();
}

bool can_be_retried(const RunSummary& run) {
    return run.state == RunState::failed || run.state == RunState::retry_wait ||
           (run.state == RunState::tearing_down && (run.is_waiting || run.failed_since));
}

Result<std::vector<RunSummary>> runs_to_retry(const Status& status, const Arguments& arguments) {
    if (arguments.all)
        return status.runs | std::views::transform(&RunDetail::summary) |
               std::views::filter(can_be_retried) | std::ranges::to<std::vector>();
    const auto run = find_run(status, arguments.subject);
    if (!run)
        return run.error();
    if (!can_be_retried(*run))
        return Error{formatted("{} has no failed teardown: its state is {}",
                               name_of(run->job_id, run->sluid), shown_state(*run))};
    return std::vector{*run};
}

} // namespace

Result<CommandResult> command::start(const Arguments& arguments, const Console& console) {
    auto job = given_job(arguments);
    if (!job)
        return job.error();
    if (job->record.job_id() == 0)
        return Error{"no job given: use --job FILE or --set job_id=N"};
    const auto ended = go_through_service(arguments, console, *std::move(job), &JobDriver::set_up);
    if (!ended)
        return ended.error();
    const auto& [report, results] = *ended;
    tell_setup(console, report, results);
    const StartResult setup = results.setup.value_or(StartResult());
    const bool kept = setup.jobinfo && !report.job_failed;
    return CommandResult{success_if(report.went_well()),
                         report_json(report, {{"job", job_verdict(report.job_failed)},
                                              {"jobinfo", kept ? *setup.jobinfo : Value()},
                                              {"message", text_or_null(setup.message)}})};
}

Result<CommandResult> command::complete(const Arguments& arguments, const Console& console) {
    auto job = given_job(arguments);
    if (!job)
        return job.error();
    if (job->record.job_id() == 0 && job->record.sluid() == Sluid::none)
        return Error{"no job given: use --job FILE, --set job_id=N or --set sluid=SLUID"};
    const auto ended =
        go_through_service(arguments, console, *std::move(job), &JobDriver::tear_down);
    if (!ended)
        return ended.error();
    const auto& [report, results] = *ended;
    const std::string name = name_of(report.job.job_id(), report.job.sluid());
    if (report.calls.empty() && results.teardown->message.empty() &&
        results.teardown->nodes.empty())
        console.prose(formatted("Nothing is set up for {}.", name));
    else
        tell_teardown(console, name, *results.teardown);
    return CommandResult{
        success_if(report.went_well()),
        report_json(report, {{"nodes", nodes_verdict(report.drained)},
                             {"message", text_or_null(results.teardown->message)}})};
}

Result<CommandResult> command::retry(const Arguments& arguments, const Console& console) {
    if (arguments.all != arguments.subject.empty())
        return Error{"retry takes either a RUN or --all"};
    const auto service = reach_service(arguments, showing_waits(console));
    const auto status = service ? service->client->status() : service.error();
    const auto runs = status ? runs_to_retry(*status, arguments) : status.error();
    if (!runs)
        return runs.error();
    if (runs->empty())
        console.line("No teardown has failed.");
    else if (status->pause)
        return Error{"teardowns are paused; they are repeated after 'sluarun resume'"};
    else if (status->outage)
        return Error{
            formatted("teardowns are repeated when the outage ends ({})", status->outage->reason)};

    // The calls of many runs at once would make no timeline.
    JobReport report{ScriptKind::switch_script};
    CallRecorder recorder(report, console, {.log_level = service->settings.log_level}, false);
    const Watcher watcher = arguments.all ? Watcher() : recorder.watch();
    std::vector<Answer<CompleteResult>> answers(runs->size());
    for (std::size_t index = 0; index < runs->size(); ++index)
        service->client->retry((*runs)[index], answers[index].callback(), watcher);

    List results;
    bool all_went_well = true;
    for (std::size_t index = 0; index < runs->size(); ++index) {
        const RunSummary& run = (*runs)[index];
        const CompleteResult result = answers[index].take();
        tell_teardown(console, name_of(run.job_id, run.sluid), result);
        all_went_well &= result.code == slurm_success;
        results.emplace_back(Dictionary{{"job_id", run.job_id},
                                        {"sluid", to_string(run.sluid)},
                                        {"torn_down", result.code == slurm_success},
                                        {"message", text_or_null(result.message)}});
    }
    return CommandResult{success_if(all_went_well), {{"runs", std::move(results)}}};
}

Result<CommandResult> command::forget(const Arguments& arguments, const Console& console) {
    const auto service = reach_service(arguments);
    const auto status = service ? service->client->status() : service.error();
    const auto run = status ? find_run(*status, arguments.subject) : status.error();
    const auto forgotten = run ? service->client->forget(run->sluid, arguments.force) : run.error();
    if (!forgotten)
        return forgotten.error();
    console.prose(formatted("Forgot {}. Nothing was torn down.", name_of(run->job_id, run->sluid)));
    return CommandResult{.json = {{"job_id", run->job_id}, {"sluid", to_string(run->sluid)}}};
}

} // namespace sluarun::cli
