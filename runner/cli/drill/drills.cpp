#include "runner/cli/drill/drills.hpp"

#include "protocol/json.hpp"
#include "protocol/text.hpp"
#include "runner/cli/drill/trial.hpp"
#include "runner/cli/terminal/interruption.hpp"

#include <map>
#include <set>
#include <thread>

namespace sluarun::cli {
namespace {

struct Run {
    JobRecord job;
    SetupVerdict setup;
};

Run start(Trial& trial, JobRecord job, std::string_view what = "the setup") {
    SetupVerdict setup = trial.set_up(job, what);
    return {std::move(job), std::move(setup)};
}

void end(Trial& trial, const Run& run, std::string_view what = "the teardown") {
    if (run.setup.jobinfo)
        trial.tear_down(run.job, run.setup.jobinfo, what);
}

/// No step runs, so this also shows what an ordinary life leaks.
void cancelled_in_setup(Trial& trial) {
    Run run = start(trial, trial.new_run());
    run.job.set("job_state", job_state::cancelled);
    end(trial, run, "the teardown of a job that ran no step");
}

void setup_repeated(Trial& trial) {
    const Run first = start(trial, trial.new_run());
    const Run second = start(trial, first.job, "the second setup");
    end(trial, second);
    if (!trial.has_inventory() && first.setup.jobinfo != second.setup.jobinfo)
        trial.fail(formatted("the first setup gave {} and the second {}, which alone is torn down",
                             to_json(first.setup.jobinfo.value_or(Value())),
                             to_json(second.setup.jobinfo.value_or(Value()))));
}

void teardown_repeated(Trial& trial) {
    const Run run = start(trial, trial.new_run());
    end(trial, run);
    end(trial, run, "the second teardown");
}

void teardown_without_setup(Trial& trial) {
    trial.tear_down(trial.new_run(), {}, "the teardown with nil");
}

void setup_killed(Trial& trial) {
    constexpr std::uint32_t each_up_to = 24;
    bool has_more = true;
    for (std::uint32_t effect = 1; has_more && trial.goes_on();
         effect += effect < each_up_to ? 1 : effect) {
        const JobRecord job = trial.new_run();
        has_more = trial.kill_setup(job, effect);
        trial.tear_down(job, {}, "the teardown with nil");
        trial.settle();
        if (trial.goes_on())
            end(trial, start(trial, job, "the next setup"), "the next teardown");
    }
}

void requeued(Trial& trial) {
    const Run first = start(trial, trial.new_run());
    end(trial, first);
    JobRecord again = trial.new_run();
    again.set("restart_cnt", again.integer("restart_cnt") + 1);
    const Run second = start(trial, again, "the setup of the second run");

    // Slurm can repeat a teardown late, when the job's next run is up.
    const std::size_t held = trial.holdings(&again).size();
    if (held > 0 && first.setup.jobinfo) {
        trial.tear_down(first.job, first.setup.jobinfo, "", true);
        if (trial.holdings(&again).size() < held)
            trial.fail("a late teardown of the first run took what the second run holds");
    }
    end(trial, second, "the teardown of the second run");
}

bool is_time_of_day(const Value& value) {
    const auto* number = value.as<std::int64_t>();
    const std::int64_t now = std::time(nullptr);
    return number && *number > now - 86400 && *number < now + 86400;
}

/// For each key of the jobinfos, the values that it has.
std::map<std::string, std::multiset<std::string>> values_by_key(const std::vector<Run>& runs) {
    std::map<std::string, std::multiset<std::string>> values;
    const auto add = [&](const std::string& key, const Value& value) {
        if (!is_time_of_day(value))
            values[key].insert(to_json(value));
    };
    for (const Run& run : runs) {
        const Value jobinfo = run.setup.jobinfo.value_or(Value());
        if (const auto* members = jobinfo.as<Dictionary>())
            for (const auto& [key, value] : *members)
                add(key, value);
        else
            add("the jobinfo", jobinfo);
    }
    return values;
}

void all_at_once(std::vector<Run>& runs, const std::function<void(Run&)>& act) {
    std::vector<std::jthread> threads;
    threads.reserve(runs.size());
    for (Run& run : runs)
        threads.emplace_back(act, std::ref(run));
}

/// Jobs that start one by one show how many fit, and what each should have to itself.
void many_at_once(Trial& trial) {
    constexpr std::uint32_t most = 16;
    std::vector<Run> runs;
    while (runs.size() < most && trial.goes_on()) {
        Run run{trial.new_run(runs.size() + 1)};
        run.setup = trial.set_up(run.job, "", true);
        if (!run.setup.succeeded)
            break;
        runs.push_back(std::move(run));
    }
    const auto in_turn = values_by_key(runs);
    for (const Run& run : runs)
        end(trial, run);
    if (runs.size() < 2)
        trial.skip("the script takes no second job while one is up");
    if (!trial.goes_on())
        return;

    for (std::uint32_t index = 0; index < runs.size(); ++index)
        runs[index] = {trial.new_run(index + 1)};
    const std::string crowd = formatted("one of {} ", runs.size());
    all_at_once(runs, [&](Run& run) { run = start(trial, run.job, crowd + "setups at once"); });
    for (const auto& [key, values] : values_by_key(runs)) {
        const auto usual = in_turn.find(key);
        const auto shared = std::ranges::adjacent_find(values);
        if (shared != values.end() && usual != in_turn.end() &&
            usual->second.size() == runs.size() &&
            std::ranges::adjacent_find(usual->second) == usual->second.end())
            trial.fail(formatted("{} jobs got {} as {}; started in turn, each gets its own",
                                 values.count(*shared), *shared, key));
    }
    all_at_once(runs, [&](Run& run) { end(trial, run, crowd + "teardowns at once"); });
}

struct Drill {
    std::string_view name;
    void (*play)(Trial& trial);
};

constexpr Drill drills[] = {
    {"cancelled-in-setup", cancelled_in_setup},
    {"setup-repeated", setup_repeated},
    {"teardown-repeated", teardown_repeated},
    {"teardown-without-setup", teardown_without_setup},
    {"setup-killed", setup_killed},
    {"requeued", requeued},
    {"many-at-once", many_at_once},
};

} // namespace

Result<> run_drills(const Stage& stage, const Source& source, Story& story,
                    const std::function<void(const DrillResult&)>& show) {
    for (const Drill& drill : drills) {
        const auto own_stage = stage.afresh();
        const auto client =
            own_stage ? own_stage->open(story.job.text("cluster")) : own_stage.error();
        if (!client)
            return client.error();
        Trial trial(*own_stage, **client, source, story);
        drill.play(trial);
        trial.settle();

        DrillResult& result = story.drills.emplace_back(trial.result());
        result.name = drill.name;
        story.interrupted = interruption() != Interruption::none;
        if (story.interrupted) {
            result.verdict = DrillResult::Verdict::failed;
            result.message = "interrupted";
        }
        show(result);
        if (story.interrupted)
            break;
    }
    return {};
}

} // namespace sluarun::cli
