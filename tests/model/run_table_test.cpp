#include "tests/model/run_tables.hpp"

namespace sluarun::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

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
    settings.auto_retry = 0s;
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
