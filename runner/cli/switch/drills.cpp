#include "runner/cli/switch/drills.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "runner/cli/output/interruption.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/switch/drill_context.hpp"
#include "runner/cli/switch/drill_list.hpp"
#include "runner/cli/switch/trace_findings.hpp"

namespace sluarun::cli {
namespace {

/// No step runs, so this also shows what an ordinary life leaks.
void cancelled_in_setup(DrillContext& drill) {
    DrillRun run = drill.start(drill.new_run());
    run.job.set("job_state", job_state::cancelled);
    const CallReport teardown = drill.end(run, "the teardown of a job that ran no step");
    if (const auto warning = find_partial_teardown(run.call, teardown))
        drill.warn(*warning);
}

void setup_repeated(DrillContext& drill) {
    const DrillRun first = drill.start(drill.new_run());
    const DrillRun second = drill.start(first.job, "the second setup");
    drill.end(second);
    if (!drill.has_inventory() && first.setup.jobinfo != second.setup.jobinfo)
        drill.fail(formatted("the first setup gave {} and the second {}, which alone is torn down",
                             to_json(first.setup.jobinfo.value_or(Value())),
                             to_json(second.setup.jobinfo.value_or(Value()))));
}

void teardown_repeated(DrillContext& drill) {
    const DrillRun run = drill.start(drill.new_run());
    drill.end(run);
    drill.end(run, "the second teardown");
}

void teardown_without_setup(DrillContext& drill) {
    drill.tear_down(drill.new_run(), {}, "the teardown with nil");
}

void setup_killed(DrillContext& drill) {
    constexpr std::uint32_t each_up_to = 24;
    const bool has_work = !changes_of(drill.end(drill.start(drill.new_run()))).empty();
    bool has_more = true;
    for (std::uint32_t effect = 1; has_more && drill.goes_on();
         effect += effect < each_up_to ? 1 : effect) {
        const JobRecord job = drill.new_run();
        has_more = drill.kill_setup(job, effect);
        const CallReport teardown = drill.tear_down(job, {}, "the teardown with nil");
        if (!has_more && has_work && !drill.has_inventory() && changes_of(teardown).empty())
            drill.fail("the teardown with nil undoes nothing, unlike one with the jobinfo");
        drill.settle();
        if (drill.goes_on())
            drill.end(drill.start(job, "the next setup"), "the next teardown");
    }
}

void requeued(DrillContext& drill) {
    const DrillRun first = drill.start(drill.new_run());
    drill.end(first);
    JobRecord again = drill.new_run();
    again.set("restart_cnt", again.integer("restart_cnt") + 1);
    const DrillRun second = drill.start(again, "the setup of the second run");

    // Slurm can repeat a teardown late, when the job's next run is up.
    const std::size_t held = drill.holdings(&again).size();
    if (held > 0 && first.setup.jobinfo) {
        drill.tear_down(first.job, first.setup.jobinfo, "", true);
        if (drill.holdings(&again).size() < held)
            drill.fail("a late teardown of the first run took what the second run holds");
    }
    drill.end(second, "the teardown of the second run");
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
    {"one-failure", one_failure},
    {"odd-text", odd_text},
    {"bare-job", bare_job},
};

} // namespace

Result<> run_drills(const DryRunSetup& setup, const Source& source, JobReport& report,
                    const std::function<void(const DrillResult&)>& show) {
    for (const auto& [name, carry_out] : drills) {
        const auto own_setup = setup.afresh();
        const auto client = own_setup ? own_setup->open(report.job, true) : own_setup.error();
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
