// The drills in which a script's commands and HTTP requests fail.
#include "runner/cli/output/wording.hpp"
#include "runner/cli/switch/drill_list.hpp"
#include "runner/cli/switch/trace_findings.hpp"

namespace sluarun::cli {
namespace {

constexpr const char* nothing_can_fail = "the script has no command or request that could fail";

bool has_passed(const CallReport& call) {
    return switch_contract.passed(call.function, call.outcome);
}

/// Whether it reported success although all that it tried had failed.
bool is_blind(const CallReport& call) {
    const auto is_lease = [](const Effect& effect) { return effect.text.starts_with("lease"); };
    const std::size_t requests = requests_of(call).size();
    return requests > 0 && has_passed(call) &&
           requests + std::ranges::count_if(call.seen.trace, is_lease) == call.seen.trace.size();
}

/// One job ends and another starts, and then both calls are repeated. Gives what those tried.
std::vector<Effect> ride_out(DrillContext& drill, const char* form) {
    const Dictionary trouble{{"outage", form}};
    const DrillRun ending = drill.start(drill.new_run());
    const bool shows_runs = !drill.holdings(&ending.job).empty();
    if (!ending.setup.jobinfo) {
        drill.give_up("the setup gives no jobinfo",
                      "Use --set or --job for a job that the script sets up.");
        return {};
    }
    const CallReport teardown =
        drill.call(ending.job, switch_function::job_complete, ending.setup.jobinfo, trouble);
    if (has_passed(teardown) &&
        (shows_runs ? !drill.holdings(&ending.job).empty() : is_blind(teardown)))
        drill.fail(
            "the teardown succeeded while its commands failed, so it would never be repeated");
    drill.end(ending, "the teardown after the outage");

    const JobRecord job = drill.new_run();
    const CallReport setup = drill.try_setup(job, trouble);
    const SetupVerdict verdict = verdict_of(setup.outcome);
    if (verdict.succeeded && (shows_runs ? drill.holdings(&job).empty() : is_blind(setup)))
        drill.fail("the setup succeeded while its commands failed, so the job would run without "
                   "its network");
    if (verdict.teardown_needed || setup.outcome.ending == Ending::error)
        drill.tear_down(job, {}, "the teardown with nil");
    drill.end(verdict.succeeded ? DrillRun{job, verdict}
                                : drill.start(job, "the setup after the outage"));

    if (drill.source().facts().defines(switch_function::health) &&
        (!has_passed(teardown) || !verdict.succeeded) &&
        is_healthy(drill.call(job, switch_function::health, {}, trouble).outcome))
        drill.fail("sluarun_health returned 0 while every command failed, so jobs would fail and "
                   "not wait");
    std::vector<Effect> tried = requests_of(setup);
    tried.append_range(requests_of(teardown));
    return tried;
}

/// Makes one call of a function, in a life of its own. Of its requests, that with this number
/// fails.
using Attempt = std::function<CallReport(std::size_t failing)>;

Dictionary trouble_at(std::size_t failing) {
    return {{"fail_at", failing}, {"notes_failures", true}};
}

std::ptrdiff_t log_lines_of(const CallReport& call) {
    return std::ranges::count(call.output.head(), Stream::log, &OutputRecord::stream);
}

/// Those that fail anyway are left out, since they may only ask whether something exists.
std::size_t fail_each_request(DrillContext& drill, const Attempt& attempt) {
    constexpr std::size_t most = 12;
    const CallReport usual = attempt(0);
    const std::vector<Effect> requests = requests_of(usual);
    for (std::size_t index = 0;
         index < std::min(requests.size(), most) && has_passed(usual) && drill.goes_on(); ++index) {
        if (requests[index].has_failed)
            continue;
        drill.set_circumstance(
            formatted("after \"{}\" failed at {}: ", shortened(requests[index].text, 60),
                      requests[index].place));
        const CallReport call = attempt(index + 1);
        if (call.outcome.ending == Ending::returned && has_passed(call) &&
            log_lines_of(call) <= log_lines_of(usual) &&
            std::ranges::equal(call.seen.trace, usual.seen.trace, {}, &Effect::place,
                               &Effect::place))
            drill.warn(
                {"ignored-failure",
                 formatted(
                     "When its command or request number {} fails, {} goes on as if it had not.",
                     index + 1, call.function),
                 requests[index].place, "Check the result. If a failure does no harm, log it."});
        drill.settle();
    }
    drill.set_circumstance("");
    return requests.size();
}

/// Without an inventory this is all that shows a leak.
void warn_if_not_undone(DrillContext& drill, const JobRecord& job, const CallReport& setup,
                        std::size_t failed) {
    const std::vector<Effect> requests = requests_of(setup);
    if (drill.has_inventory() || setup.outcome.ending != Ending::returned || has_passed(setup) ||
        setup.outcome.asks_for_later() || requests.size() != failed)
        return;
    for (const Effect& done : std::span(requests).first(failed - 1))
        if (!done.has_failed && !done.text.starts_with("http GET ") &&
            (done.text.contains(to_string(job.sluid())) ||
             done.text.contains(std::to_string(job.job_id()))))
            return drill.warn({"no-undo",
                               "When a later command fails, the setup returns that without undoing "
                               "this one, and no teardown follows.",
                               done.place,
                               "Undo it first, or end with os.exit(1), which gets a teardown."});
}

} // namespace

void outage(DrillContext& drill) {
    if (drill.source().facts().defines(switch_function::health))
        if (const Outcome health = drill.call(drill.new_run(), switch_function::health).outcome;
            !is_healthy(health))
            return drill.fail(
                formatted("sluarun_health finds fault with a working fabric ({}), so one "
                          "failure would keep all jobs waiting",
                          describe(health)));
    drill.provoke();
    if (ride_out(drill, "refused").empty())
        drill.skip(nothing_can_fail);
    if (drill.goes_on())
        ride_out(drill, "unreachable");
}

void one_failure(DrillContext& drill) {
    drill.provoke();
    std::size_t requests = fail_each_request(drill, [&](std::size_t failing) {
        const JobRecord job = drill.new_run();
        CallReport setup = drill.try_setup(job, trouble_at(failing));
        if (failing > 0)
            warn_if_not_undone(drill, job, setup, failing);
        drill.clean_up_after(job, setup.outcome);
        return setup;
    });
    for (const std::string_view function : switch_contract.names()) {
        const bool is_step = std::ranges::contains(switch_function::steps, function);
        if (!drill.source().facts().defines(function) ||
            (!is_step && function != switch_function::job_complete))
            continue;
        requests += fail_each_request(drill, [&](std::size_t failing) {
            const Dictionary trouble = trouble_at(failing);
            const DrillRun run = drill.start(drill.new_run());
            if (!run.setup.jobinfo)
                return CallReport();
            CallReport call = is_step ? drill.run_step(run, function, trouble)
                                      : drill.call(run.job, function, run.setup.jobinfo, trouble);
            if (function == switch_function::step_postfini) // What that could not undo.
                drill.run_step(run);
            drill.tear_down(run.job, run.setup.jobinfo, "", true);
            return call;
        });
    }
    if (requests == 0)
        drill.skip(nothing_can_fail);
}

} // namespace sluarun::cli
