// sluarun pause, resume and reload: the commands that change how a supervisor works.
#include "runner/cli/admin/problems.hpp"
#include "runner/cli/admin/service.hpp"
#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/report/report_json.hpp"

namespace sluarun::cli {

Result<CommandResult> command::pause(const Arguments& arguments, const Console& console) {
    const auto service = reach_service_anyway(arguments);
    const auto paused = service ? service->client->pause(arguments.reason) : service.error();
    const auto status = paused ? service->client->status(std::nullopt) : paused.error();
    if (!status)
        return status.error();
    console.prose("Paused: setups and teardowns wait for 'sluarun resume'.");
    if (!status->calls.empty())
        console.prose(formatted("Still running: {}.", counted(status->calls.size(), "call")),
                      Tone::notice);
    return CommandResult{.json = {{"paused", true}, {"calls", status->calls.size()}}};
}

Result<CommandResult> command::resume(const Arguments& arguments, const Console& console) {
    const auto service = reach_service_anyway(arguments);
    const auto before = service ? service->client->status(std::nullopt) : service.error();
    const auto resumed = before ? service->client->resume() : before.error();
    if (!resumed)
        return resumed.error();
    const std::uint64_t waiting = runs_in(*before, waiting_state);
    console.prose(before->pause ? formatted("Resumed, with {} waiting.", counted(waiting, "run"))
                                : "There was no pause.");
    if (before->outage)
        console.prose("Calls still wait for the end of an outage: " + before->outage->reason,
                      Tone::notice);
    return CommandResult{.json = {{"paused", false}, {"waiting", waiting}}};
}

Result<CommandResult> command::reload(const Arguments& arguments, const Console& console) {
    const auto service = reach_service_anyway(arguments);
    const auto report = service ? service->client->reload() : service.error();
    if (!report)
        return service ? Error{"no setting has changed: " + report.error().message}
                       : report.error();
    const auto& [file, changed, need_restart] = *report;
    if (file.empty())
        console.prose("Reopened the log. The supervisor was started without a sluarun.conf.");
    else
        console.prose(formatted("Read {}, and reopened the log. {}", file,
                                changed.empty() ? "No setting has changed."
                                                : formatted("Changed: {}.", joined(changed))));
    if (!need_restart.empty())
        console.prose(formatted("These keep their old values until slurmctld, or whatever runs the "
                                "supervisor, is restarted: {}.",
                                joined(need_restart)),
                      Tone::notice);
    return CommandResult{
        .json = {{"file", text_or_null(file)},
                 {"changed", List(changed.begin(), changed.end())},
                 {"need_restart", List(need_restart.begin(), need_restart.end())}}};
}

} // namespace sluarun::cli
