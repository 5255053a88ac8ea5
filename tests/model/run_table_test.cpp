#include "protocol/kinds/switch/contract.hpp"
#include "runner/supervisor/switch/runs/run_requests.hpp"
#include "tests/model/manual_children.hpp"
#include "tests/model/simulated_site.hpp"

#include <gmock/gmock.h>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;
using switch_function::job_complete;
using switch_function::job_start;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

struct KeptAnswer final : Requester {
    bool watching() const override { return false; }
    bool congested() const override { return false; }
    void show(Progress /*progress*/) override {}
    void matched(Sluid /*sluid*/) override {}
    void answer(Reply::Body given) override { body = std::move(given); }

    const StartResult& started() const { return std::get<StartResult>(body.value()); }
    const CompleteResult& completed() const { return std::get<CompleteResult>(body.value()); }

    std::optional<Reply::Body> body;
};

JobRecord job_on(std::uint32_t id, const char* nodes) {
    return *JobRecord::from_value(Dictionary{{"job_id", id}, {"nodes", nodes}});
}

Outcome returned(int code, Jobinfo jobinfo = {}) {
    return {.ending = Ending::returned,
            .code = code,
            .response = *encode_start_response({.jobinfo = std::move(jobinfo)})};
}

class RunTables : public ::testing::Test {
protected:
    RunTables() {
        simulation.has_faults = false;
        simulation.script_text = "whole";
        runs.on_change = [](const auto&...) {};
        script.source().refresh([] {});
        settle();
        children.in("").end(
            {.ending = Ending::returned,
             .value = Dictionary{{std::string(job_start), 1}, {std::string(job_complete), 2}}});
        children.in("").end(); // Its finalizers.
    }

    void settle() { simulation.run_for(100ms); }

    void end(std::string_view function, Outcome outcome) {
        children.in(function).end(std::move(outcome));
        settle();
    }

    std::shared_ptr<KeptAnswer> start(const JobRecord& job) {
        auto answer = std::make_shared<KeptAnswer>();
        requests.start({job, Sluid{++last_sluid}}, answer);
        settle();
        return answer;
    }

    std::shared_ptr<KeptAnswer> complete(request::CompleteJob request) {
        auto answer = std::make_shared<KeptAnswer>();
        requests.complete(std::move(request), answer);
        settle();
        return answer;
    }

    void set_up(const JobRecord& job) {
        start(job);
        end(job_start, returned(0, Value(job.job_id())));
    }

    const std::vector<Argument>& teardown_arguments() {
        return children.in(job_complete).task.invocation.arguments;
    }

    Simulation simulation{0};
    const Settings settings{.script = "switch.lua", .queue_timeout = 20s, .sync_timeout = 1h};
    const std::shared_ptr<SimulatedSite> site = std::make_shared<SimulatedSite>();
    std::uint64_t last_sluid = 0;
    Loop loop;
    Log log{loop, settings, std::nullopt, Log::Destination::person};
    Journal journal{loop, log, site};
    ManualChildren children;
    Dispatcher dispatcher{loop, settings, log, children};
    SiteScript script{loop, settings, dispatcher, log, journal, {}};
    RunTable runs{loop, settings, log, journal, dispatcher, script};
    RunRequests requests{settings, log, journal, runs};
};

TEST_F(RunTables, ARunIsJournalledBeforeItsSetupAndItsJobinfoBeforeTheAnswer) {
    const auto answer = start(job_on(1, "n1"));
    EXPECT_EQ(site->journal.runs.at(0).summary.state, RunState::setting_up);
    children.in(job_start).end(returned(0, Value(7)));
    EXPECT_FALSE(answer->body);
    settle();
    EXPECT_EQ(answer->started().jobinfo, Value(7));
    EXPECT_EQ(*unpack_jobinfo_frame(site->journal.runs.at(0).jobinfo_frame), Value(7));
}

TEST_F(RunTables, NoSetupRunsWhileTheJournalHangs) {
    simulation.file_system_hangs = true;
    const auto answer = start(job_on(1, "n1"));
    simulation.run_for(21s);
    EXPECT_EQ(answer->started().why_not_run, NotRun::journal);
    EXPECT_EQ(children.all.size(), 1);
}

TEST_F(RunTables, ASetupFailsIfATeardownKeepsItsNodesPastQueueTimeout) {
    set_up(job_on(1, "n[1-2]"));
    complete({job_on(1, "")});
    const auto answer = start(job_on(2, "n2"));
    simulation.run_for(21s);
    EXPECT_EQ(answer->started().why_not_run, NotRun::earlier_teardown);
    EXPECT_THAT(children.running(), ElementsAre(job_complete));
}

TEST_F(RunTables, EagainIsRetriedOnlyWhileTheNodesAreHeld) {
    for (const bool held : {true, false}) {
        set_up(job_on(1 + held, "n1"));
        const auto answer = complete({job_on(1 + held, ""), held});
        std::uint32_t attempts = 0;
        for (; !answer->body; ++attempts) {
            end(job_complete, returned(slurm_eagain));
            simulation.run_for(settings.retry_interval);
        }
        EXPECT_EQ(attempts, held ? 1 + settings.retries : 1);
        EXPECT_TRUE(answer->completed().drain);
    }
}

TEST_F(RunTables, ATeardownKeepsTheFieldsOfItsRunAndSeesTheRestAsTheyAreNow) {
    JobRecord job = job_on(1, "n[1-2]");
    job.set("gres_detail_cnt", 2);
    job.set("network", "a");
    set_up(job);
    complete({*JobRecord::from_value(Dictionary{{"job_id", 1},
                                                {"nodes", "n2"},
                                                {"gres_detail_cnt", 1},
                                                {"network", "b"},
                                                {"qos", "new"}})});
    job.set("qos", "new");
    job.set("sluid", to_string(Sluid{1}));
    EXPECT_EQ(std::get<JobRecord>(teardown_arguments().at(0)).to_value(), job.to_value());
}

TEST_F(RunTables, AnUnrecordedRunIsTornDownOnlyIfItsJobHasNoOther) {
    const request::UnrecordedRun unrecorded{Sluid{99}, Value("given")};
    set_up(job_on(1, "n1"));
    for (const auto& [job, jobinfo] : {std::pair(1, Value(1)), std::pair(2, Value("given"))}) {
        const auto answer = complete({.job = job_on(job, "n1"), .unrecorded = unrecorded});
        EXPECT_EQ(std::get<Value>(teardown_arguments().at(1)), jobinfo);
        end(job_complete, returned(0));
        EXPECT_EQ(answer->completed().code, 0);
    }
    EXPECT_THAT(site->journal.runs, IsEmpty());
}

TEST_F(RunTables, RecoveryTearsDownWhatWasNeitherUpNorFailed) {
    for (const RunState state : {RunState::up, RunState::setting_up, RunState::failed}) {
        StoredRun run = make_stored_run(job_on(++last_sluid, "n1"), Sluid{100 + runs.all().size()});
        run.summary.state = state;
        requests.recover(std::move(run));
    }
    settle();
    EXPECT_THAT(children.running(), ElementsAre(job_complete));
    EXPECT_EQ(std::get<JobRecord>(teardown_arguments().at(0)).job_id(), 2);
    EXPECT_TRUE(std::get<Value>(teardown_arguments().at(1)).is_null());
}

} // namespace
} // namespace sluarun::test
