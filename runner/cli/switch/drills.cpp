#include "runner/cli/switch/drills.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "runner/cli/output/interruption.hpp"
#include "runner/cli/switch/drill_context.hpp"

#include <map>
#include <set>
#include <thread>

namespace sluarun::cli {
namespace {

struct DrillRun {
    JobRecord job;
    SetupVerdict setup;
};

DrillRun start(DrillContext& drill, JobRecord job, std::string_view what = "the setup") {
    SetupVerdict setup = drill.set_up(job, what);
    return {std::move(job), std::move(setup)};
}

void end(DrillContext& drill, const DrillRun& run, std::string_view what = "the teardown") {
    if (run.setup.jobinfo)
        drill.tear_down(run.job, run.setup.jobinfo, what);
}

/// No step runs, so this also shows what an ordinary life leaks.
void cancelled_in_setup(DrillContext& drill) {
    DrillRun run = start(drill, drill.new_run());
    run.job.set("job_state", job_state::cancelled);
    end(drill, run, "the teardown of a job that ran no step");
}

void setup_repeated(DrillContext& drill) {
    const DrillRun first = start(drill, drill.new_run());
    const DrillRun second = start(drill, first.job, "the second setup");
    end(drill, second);
    if (!drill.has_inventory() && first.setup.jobinfo != second.setup.jobinfo)
        drill.fail(formatted("the first setup gave {} and the second {}, which alone is torn down",
                             to_json(first.setup.jobinfo.value_or(Value())),
                             to_json(second.setup.jobinfo.value_or(Value()))));
}

void teardown_repeated(DrillContext& drill) {
    const DrillRun run = start(drill, drill.new_run());
    end(drill, run);
    end(drill, run, "the second teardown");
}

void teardown_without_setup(DrillContext& drill) {
    drill.tear_down(drill.new_run(), {}, "the teardown with nil");
}

void setup_killed(DrillContext& drill) {
    constexpr std::uint32_t each_up_to = 24;
    bool has_more = true;
    for (std::uint32_t effect = 1; has_more && drill.goes_on();
         effect += effect < each_up_to ? 1 : effect) {
        const JobRecord job = drill.new_run();
        has_more = drill.kill_setup(job, effect);
        drill.tear_down(job, {}, "the teardown with nil");
        drill.settle();
        if (drill.goes_on())
            end(drill, start(drill, job, "the next setup"), "the next teardown");
    }
}

void requeued(DrillContext& drill) {
    const DrillRun first = start(drill, drill.new_run());
    end(drill, first);
    JobRecord again = drill.new_run();
    again.set("restart_cnt", again.integer("restart_cnt") + 1);
    const DrillRun second = start(drill, again, "the setup of the second run");

    // Slurm can repeat a teardown late, when the job's next run is up.
    const std::size_t held = drill.holdings(&again).size();
    if (held > 0 && first.setup.jobinfo) {
        drill.tear_down(first.job, first.setup.jobinfo, "", true);
        if (drill.holdings(&again).size() < held)
            drill.fail("a late teardown of the first run took what the second run holds");
    }
    end(drill, second, "the teardown of the second run");
}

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

/// Jobs that start one by one show how many fit, and what each should have to itself.
void many_at_once(DrillContext& drill) {
    constexpr std::uint32_t most = 16;
    std::vector<DrillRun> runs;
    while (runs.size() < most && drill.goes_on()) {
        DrillRun run{drill.new_run(runs.size() + 1)};
        run.setup = drill.set_up(run.job, "", true);
        if (!run.setup.succeeded)
            break;
        runs.push_back(std::move(run));
    }
    const auto in_turn = values_by_key(runs);
    for (const DrillRun& run : runs)
        end(drill, run);
    if (runs.size() < 2)
        drill.skip("the script takes no second job while one is up");
    if (!drill.goes_on())
        return;

    for (std::uint32_t index = 0; index < runs.size(); ++index)
        runs[index] = {drill.new_run(index + 1)};
    const std::string crowd = formatted("one of {} ", runs.size());
    all_at_once(runs,
                [&](DrillRun& run) { run = start(drill, run.job, crowd + "setups at once"); });
    for (const auto& [key, values] : values_by_key(runs)) {
        const auto usual = in_turn.find(key);
        const auto shared = std::ranges::adjacent_find(values);
        if (shared != values.end() && usual != in_turn.end() &&
            usual->second.size() == runs.size() &&
            std::ranges::adjacent_find(usual->second) == usual->second.end())
            drill.fail(formatted("{} jobs got {} as {}; started in turn, each gets its own",
                                 values.count(*shared), *shared, key));
    }
    all_at_once(runs, [&](DrillRun& run) { end(drill, run, crowd + "teardowns at once"); });
}

bool is_command(const Effect& effect) {
    return effect.text.starts_with("run ");
}

/// Whether it reported success although all that it tried had failed.
bool is_blind(const CallReport& call) {
    return !call.seen.trace.empty() && std::ranges::all_of(call.seen.trace, is_command) &&
           switch_contract.passed(call.function, call.outcome);
}

/// One job starts and another ends while every command fails. Then both calls are repeated.
void outage(DrillContext& drill) {
    if (const auto health = drill.ask_health(false); health && !is_healthy(*health))
        return drill.fail(formatted("sluarun_health finds fault with a working fabric ({}), so one "
                                    "failure would keep all jobs waiting",
                                    describe(*health)));
    const DrillRun ending = start(drill, drill.new_run());
    const bool shows_runs = !drill.holdings(&ending.job).empty();
    if (!ending.setup.jobinfo)
        return drill.skip("the setup gives no jobinfo");
    const CallReport teardown =
        drill.call_in_outage(ending.job, switch_function::job_complete, ending.setup.jobinfo);
    const bool has_ended = switch_contract.passed(teardown.function, teardown.outcome);
    if (has_ended && (shows_runs ? !drill.holdings(&ending.job).empty() : is_blind(teardown)))
        drill.fail(
            "the teardown succeeded while its commands failed, so it would never be repeated");
    end(drill, ending, "the teardown after the outage");

    const JobRecord job = drill.new_run(1);
    const CallReport setup = drill.call_in_outage(job, switch_function::job_start);
    const SetupVerdict verdict = judge_setup(setup.outcome);
    if (verdict.succeeded && (shows_runs ? drill.holdings(&job).empty() : is_blind(setup)))
        drill.fail("the setup succeeded while its commands failed, so the job would run without "
                   "its network");
    if (verdict.teardown_needed || setup.outcome.ending == Ending::error)
        drill.tear_down(job, {}, "the teardown with nil");
    end(drill, verdict.succeeded ? DrillRun{job, verdict}
                                 : start(drill, job, "the setup after the outage"));

    if (std::ranges::none_of(setup.seen.trace, is_command) &&
        std::ranges::none_of(teardown.seen.trace, is_command))
        return drill.skip("the script runs no command that could fail");
    if (const auto health = drill.ask_health(true);
        health && is_healthy(*health) && (!has_ended || !verdict.succeeded))
        drill.fail("sluarun_health returned 0 while every command failed, so jobs would fail and "
                   "not wait");
}

struct Drill {
    std::string_view name;
    void (*carry_out)(DrillContext& drill);
};

constexpr Drill drills[] = {
    {"cancelled-in-setup", cancelled_in_setup},
    {"setup-repeated", setup_repeated},
    {"teardown-repeated", teardown_repeated},
    {"teardown-without-setup", teardown_without_setup},
    {"setup-killed", setup_killed},
    {"requeued", requeued},
    {"many-at-once", many_at_once},
    {"outage", outage},
};

} // namespace

Result<> run_drills(const DryRunSetup& setup, const Source& source, JobReport& report,
                    const std::function<void(const DrillResult&)>& show) {
    for (const auto& [name, carry_out] : drills) {
        const auto own_setup = setup.afresh();
        const auto client =
            own_setup ? own_setup->open(report.job.text("cluster")) : own_setup.error();
        if (!client)
            return client.error();
        DrillContext drill(*own_setup, **client, source, report);
        carry_out(drill);
        drill.settle();

        DrillResult& result = report.drills.emplace_back(drill.result());
        result.name = name;
        report.interrupted = interruption() != Interruption::none;
        if (report.interrupted) {
            result.verdict = DrillResult::Grade::failed;
            result.message = "interrupted";
        }
        show(result);
        if (report.interrupted)
            break;
    }
    return {};
}

} // namespace sluarun::cli
