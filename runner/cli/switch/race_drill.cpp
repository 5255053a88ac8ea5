// The drill in which many jobs start and end at once.
#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/switch/drill_list.hpp"
#include "runner/cli/switch/trace_findings.hpp"

#include <map>
#include <set>
#include <thread>

namespace sluarun::cli {
namespace {

bool is_time_of_day(const Value& value) {
    const auto* number = value.as<std::int64_t>();
    const std::int64_t now = std::time(nullptr);
    return number && *number > now - 86400 && *number < now + 86400;
}

/// For each key of the jobinfos, the values that it has.
std::map<std::string, std::multiset<std::string>> values_by_key(const std::vector<DrillRun>& runs) {
    std::map<std::string, std::multiset<std::string>> values;
    const auto add = [&](const std::string& key, const Value& value) {
        if (!is_time_of_day(value))
            values[key].insert(to_json(value));
    };
    for (const DrillRun& run : runs) {
        const Value jobinfo = run.setup.jobinfo.value_or(Value());
        if (const auto* members = jobinfo.as<Dictionary>())
            for (const auto& [key, value] : *members)
                add(key, value);
        else
            add("the jobinfo", jobinfo);
    }
    return values;
}

void all_at_once(std::vector<DrillRun>& runs, const std::function<void(DrillRun&)>& act) {
    std::vector<std::jthread> threads;
    threads.reserve(runs.size());
    for (DrillRun& run : runs)
        threads.emplace_back(act, std::ref(run));
}

/// A mock answers alike however calls interleave, so its races show only in what setups ask.
void warn_of_late_claim(DrillContext& drill, const DrillRun& one, const DrillRun& other) {
    const JobRecord job = drill.new_run();
    const auto claim = find_late_claim(one.call, other.call, job, drill.source());
    if (!claim)
        return;
    drill.provoke();
    const Outcome refused = drill.try_setup(job, {{"fail_at", *claim + 1}}).outcome;
    drill.clean_up_after(job, refused);
    if (!verdict_of(refused).succeeded && !refused.asks_for_later())
        drill.warn(
            {"late-claim",
             "The setup asks for a value without naming its job, and claims it in a later "
             "step. Two jobs at once can be told the same, and a kill in between can leak it.",
             requests_of(one.call).front().place,
             "Use sluarun.lease, or have one command choose the value and record the sluid."});
}

/// Up to 16 jobs start one by one, and end. That shows how many fit, and what each should have to
/// itself.
std::vector<DrillRun> in_turn(DrillContext& drill) {
    constexpr std::uint32_t most = 16;
    std::vector<DrillRun> runs;
    std::string refusal;
    while (runs.size() < most && refusal.empty() && drill.goes_on()) {
        const JobRecord job = drill.new_run(runs.size() + 1);
        const CallReport setup = drill.try_setup(job);
        const Outcome& outcome = setup.outcome;
        if (verdict_of(outcome).succeeded)
            runs.push_back({job, verdict_of(outcome), setup});
        else
            refusal = formatted("the setup of a {} job, on {}, failed: {}",
                                runs.empty() ? "further" : "second",
                                shortened(job.text("nodes"), 40), describe(outcome));
    }
    for (const DrillRun& run : runs)
        drill.end(run);
    if (runs.size() < 2)
        drill.give_up(refusal,
                      "If the script knows only real nodes, name some with --set nodes=LIST.");
    return runs;
}

/// The places at which teardowns find something to do, though each run has had its teardown.
std::set<std::string> work_of_repeats(DrillContext& drill, const std::vector<DrillRun>& runs) {
    std::set<std::string> places;
    for (const DrillRun& run : runs)
        if (run.setup.jobinfo && drill.goes_on())
            for (const Effect& change :
                 changes_of(drill.call(run.job, switch_function::job_complete, run.setup.jobinfo)))
                places.insert(change.place);
    return places;
}

} // namespace

void many_at_once(DrillContext& drill) {
    const std::vector<DrillRun> usual_runs = in_turn(drill);
    if (!drill.goes_on())
        return;
    const auto usual_values = values_by_key(usual_runs);
    // An inventory shows directly what is left.
    const auto usual_work =
        drill.has_inventory() ? std::nullopt : std::optional(work_of_repeats(drill, usual_runs));

    std::vector<DrillRun> runs;
    while (runs.size() < usual_runs.size())
        runs.push_back({drill.new_run(runs.size() + 1)});
    const std::string crowd = formatted("one of {} ", runs.size());
    all_at_once(runs, [&](DrillRun& run) {
        run = drill.start(run.job, crowd + "setups at once", {{"is_slow", true}});
    });
    for (const auto& [key, values] : values_by_key(runs)) {
        const auto usual = usual_values.find(key);
        const auto shared = std::ranges::adjacent_find(values);
        if (shared != values.end() && usual != usual_values.end() &&
            usual->second.size() == runs.size() &&
            std::ranges::adjacent_find(usual->second) == usual->second.end())
            drill.fail(formatted("{} jobs got {} as {}; started in turn, each gets its own",
                                 values.count(*shared), *shared, key));
    }
    all_at_once(runs, [&](DrillRun& run) { drill.end(run, crowd + "teardowns at once"); });
    if (usual_work)
        for (const std::string& place : work_of_repeats(drill, runs))
            if (!usual_work->contains(place))
                drill.fail(formatted("teardowns at once left something: a repeat has work at {}, "
                                     "which it has not after teardowns in turn",
                                     place));

    if (const auto warning = find_shared_file(usual_runs[0].call, usual_runs[1].call))
        drill.warn(*warning);
    if (drill.is_mocked())
        warn_of_late_claim(drill, usual_runs[0], usual_runs[1]);
}

} // namespace sluarun::cli
