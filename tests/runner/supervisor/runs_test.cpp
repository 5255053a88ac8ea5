// Repeated, early and late requests, and the order in which calls run.
#include "protocol/posix/descriptor.hpp"
#include "tests/support/host_test.hpp"

#include <gmock/gmock.h>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A call waits for the file "go" if its job's comment names its function.
class Runs : public HostTest {
protected:
    void open_noting(const std::string& teardown_result = "0") {
        open_with("note('setup', job.job_id) if job.comment == 'setup' then await('go') end "
                  "return 0, job.sluid",
                  "note('teardown', job.job_id) if job.comment == 'teardown' then await('go') end "
                  "note('done') return " +
                      teardown_result);
    }

    static JobRecord slow_in(const char* function, JobRecord job) {
        job.set("comment", function);
        return job;
    }

    void go() { scratch.write("go", ""); }

    /// Requests are handled in order, so this shows that all before it have arrived.
    Status status() { return *client->status(); }
};

TEST_F(Runs, ARepeatedStartJoinsTheCallOrGetsTheRecordedJobinfo) {
    open_noting();
    const auto first = start(slow_in("setup", make_job(1)));
    const auto joined = start(make_job(1));
    EXPECT_EQ(status().runs.at(0).summary.state, RunState::setting_up);
    go();
    EXPECT_EQ(first.get().jobinfo, Value(to_string(first.get().sluid)));
    EXPECT_EQ(joined.get().jobinfo, first.get().jobinfo);
    EXPECT_EQ(start(make_job(1)).get().jobinfo, first.get().jobinfo);
    EXPECT_THAT(notes(), ElementsAre("setup 1"));
}

TEST_F(Runs, AStartAfterTheTeardownBeganIsANewSetupThatWaitsForIt) {
    open_noting();
    JobRecord job = slow_in("teardown", make_job(1));
    job.set("sluid", "sBR1JB8J1YM400");
    start(job).get();
    const auto ended = complete(job);
    const auto joined = complete(job);
    const auto again = start(job);
    EXPECT_EQ(status().runs.size(), 2);
    go();
    EXPECT_EQ(ended.get().code + joined.get().code + again.get().code, 0);
    EXPECT_THAT(notes(), ElementsAre("setup 1", "teardown 1", "done", "setup 1"));
}

TEST_F(Runs, ARequeuedJobsOlderRunIsTornDownFirstAndAStaleStartIsRefused) {
    open_noting();
    const Sluid first = start(make_job(1)).get().sluid;
    JobRecord requeued = make_job(1);
    requeued.set("restart_cnt", 1);
    EXPECT_NE(start(requeued).get().sluid, first);
    EXPECT_THAT(start(make_job(1)).get().message, HasSubstr("a later run"));
    EXPECT_THAT(notes(), ElementsAre("setup 1", "teardown 1", "done", "setup 1"));
}

TEST_F(Runs, NoStaleOrContradictoryRequestEndsALiveRun) {
    open_noting();
    JobRecord job = make_job(1, "n[1-2]");
    job.set("restart_cnt", 1);
    const Sluid sluid = start(job).get().sluid;
    start(make_job(2)).get();
    job.set("nodes", "n2,n1");
    EXPECT_EQ(start(job).get().sluid, sluid);

    job.set("restart_cnt", 0);
    EXPECT_EQ(complete(job).get().message, "its open run is " + to_string(sluid));
    JobRecord confused = make_job(2);
    confused.set("sluid", to_string(sluid));
    EXPECT_EQ(complete(confused).mode, CompletionMode::sync);
    EXPECT_THAT(start(confused).get().message, HasSubstr("is that of job 1"));
    for (const RunDetail& run : runs())
        EXPECT_EQ(run.summary.state, RunState::up);
    EXPECT_THAT(notes(), ElementsAre("setup 1", "setup 2"));
}

TEST_F(Runs, AnEndThatNamesAnotherJobsRunIsRefused) {
    options.mirror_runs = false; // So that the client cannot answer it.
    open_noting();
    JobRecord confused = make_job(2);
    confused.set("sluid", to_string(start(make_job(1)).get().sluid));
    const CompleteResult refused = complete(confused).get();
    EXPECT_EQ(refused.code, slurm_error);
    EXPECT_THAT(refused.message, HasSubstr("is that of job 1"));
    EXPECT_THAT(notes(), ElementsAre("setup 1"));
}

TEST_F(Runs, SlurmsSluidEndsARunThatWeNamedOnlyIfAllElseAgrees) {
    options.settings.state_dir = scratch.path("state");
    options.mirror_runs = false;
    open_with("return 0, {}", "note(job.sluid) return 0");
    const auto record = [](std::uint32_t id, int restarts, const Value& sluid) {
        JobRecord job = make_job(id);
        job.set("submit_time", 1000);
        job.set("restart_cnt", restarts);
        job.set("sluid", sluid);
        return job;
    };
    const Sluid ours = start(record(1, 1, {})).get().sluid;
    start(record(2, 1, "s0000000000002")).get();
    open();
    complete(record(1, 0, "s0000000000001")).get();
    complete(record(2, 1, "s0000000000001")).get();
    EXPECT_EQ(runs().size(), 2);
    EXPECT_EQ(complete(record(1, 1, "s0000000000001")).get().sluid, ours);
    EXPECT_THAT(notes(), ElementsAre(to_string(ours)));
}

TEST_F(Runs, AJobThatEndsDuringItsSetupHoldsItsNodesAndIsTornDownAfterIt) {
    open_noting("sluarun.attempt == 1 and slurm.EAGAIN or 0");
    const auto started = start(slow_in("setup", make_job(1)));
    const auto ended = complete(make_job(1));
    EXPECT_EQ(ended.mode, CompletionMode::block_nodes);
    status();
    go();
    EXPECT_EQ(started.get().code + ended.get().code, 0);
    EXPECT_THAT(notes(), ElementsAre("setup 1", "teardown 1", "done", "teardown 1", "done"));
}

TEST_F(Runs, ATeardownSeesTheNodesOfItsSetupAndTheStateOfNow) {
    open_with("return 0, {vni = 7, token = 'secret'}",
              "note(job.nodes, job.restart_cnt, job.job_state, job.account)");
    JobRecord job = make_job(1, "n[1-3]");
    job.set("account", "physics");
    job.set("restart_cnt", 0);
    start(job).get();
    JobRecord ending = make_job(1);
    ending.set("nodes", "");
    ending.set("restart_cnt", 1);
    ending.set("job_state", job_state::cancelled);
    EXPECT_EQ(complete(ending).get().nodes, "n[1-3]");
    EXPECT_THAT(notes(), ElementsAre("n[1-3] 0 4 physics"));
    EXPECT_TRUE(logged("teardown JobId=1 sluid="));
    EXPECT_THAT(log(), HasSubstr(R"(nodes=n[1-3] jobinfo={"token":"...","vni":7}: ok)"));
}

TEST_F(Runs, AFailedTeardownStaysUntilItIsRepeatedRetriedOrForgotten) {
    open_noting("exists('mended') and 0 or -1");
    for (const std::uint32_t job : {1, 2, 3}) {
        start(make_job(job)).get();
        EXPECT_TRUE(complete(make_job(job)).get().drain);
    }
    start(make_job(4)).get();
    const std::vector<RunDetail> open = runs();
    EXPECT_EQ(open.at(0).summary.state, RunState::failed);
    EXPECT_EQ(open.at(0).summary.message, "returned -1");

    scratch.write("mended", "");
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    Pending<CompleteResult> retried;
    Pending<CompleteResult> still_up;
    client->retry(open.at(1).summary, retried.callback());
    client->retry(open.at(3).summary, still_up.callback());
    EXPECT_EQ(retried.get().code, 0);
    EXPECT_THAT(still_up.get().message, HasSubstr("no teardown is owed"));
    EXPECT_FALSE(still_up.get().drain);
    EXPECT_TRUE(client->forget(open.at(2).summary.sluid));
    EXPECT_FALSE(client->forget(open.at(2).summary.sluid));
    EXPECT_EQ(std::ranges::count(notes(), "teardown 3"), 1);
    EXPECT_EQ(runs().size(), 1);
}

TEST_F(Runs, ASetupWaitsForTeardownsOnItsOwnNodesOnly) {
    open_noting();
    start(slow_in("teardown", make_job(1, "n[1-2]"))).get();
    complete(make_job(1));
    const auto overlapping = start(make_job(2, "n[2-3]"));
    EXPECT_EQ(start(make_job(3, "n4")).get().code, 0);
    EXPECT_FALSE(overlapping.answered());
    go();
    overlapping.get();
    EXPECT_EQ(notes().rbegin()[1], "done");
    EXPECT_EQ(notes().back(), "setup 2");
}

TEST_F(Runs, ThatWaitEndsAtSyncTimeout) {
    options.settings.sync_timeout = 10ms;
    open_noting();
    start(slow_in("teardown", make_job(1, "n1"))).get();
    const auto ended = complete(make_job(1));
    EXPECT_EQ(start(make_job(2, "n1")).get().code, 0);
    EXPECT_FALSE(ended.answered());
    EXPECT_TRUE(logged("sync-timeout"));
}

TEST_F(Runs, HungSetupsLeaveAQuarterOfTheSlotsToTeardowns) {
    options.settings.max_calls = 4;
    open_noting();
    start(make_job(1)).get();
    for (std::uint32_t job = 2; job < 8; ++job)
        start(slow_in("setup", make_job(job)));
    ASSERT_TRUE(noted("setup 2") && noted("setup 3") && noted("setup 4"));
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    EXPECT_EQ(status().calls.size(), 3);
    EXPECT_EQ(status().queued, 3);
}

TEST_F(Runs, SetupsExpireInTheQueueAndTeardownsDoNot) {
    options.settings.max_calls = 1;
    options.settings.max_queue = 1;
    options.settings.queue_timeout = 1s;
    open_noting();
    ASSERT_TRUE(client->wait_until_connected());
    start(make_job(1)).get();
    start(slow_in("setup", make_job(2)));
    ASSERT_TRUE(noted("setup 2"));
    const auto ended = complete(make_job(1));
    const StartResult queued = start(make_job(3)).get();
    EXPECT_EQ(queued.ending, Ending::not_run);
    EXPECT_EQ(queued.why_not_run, NotRun::no_slot);
    EXPECT_FALSE(queued.teardown_needed);
    EXPECT_THAT(queued.message, HasSubstr("queue-timeout"));
    go();
    EXPECT_EQ(ended.get().code, 0);
}

TEST_F(Runs, ASetupThatAFullQueueKeepsRefusingExpiresInTheClient) {
    options.settings.max_calls = 1;
    options.settings.max_queue = 0;
    options.settings.queue_timeout = 1s;
    open_noting();
    ASSERT_TRUE(client->wait_until_connected());
    start(slow_in("setup", make_job(1)));
    ASSERT_TRUE(noted("setup 1"));
    const StartResult refused = start(make_job(2)).get();
    EXPECT_EQ(refused.ending, Ending::not_run);
    EXPECT_EQ(refused.why_not_run, NotRun::queue_full);
    EXPECT_FALSE(refused.teardown_needed);
    EXPECT_THAT(refused.message, HasSubstr("queue-timeout"));
    go();
}

TEST_F(Runs, TwoThousandCallsSleepAtOnceFromASoftLimitOf1024Descriptors) {
    constexpr std::uint32_t count = 2000;
    rlimit before{};
    ::getrlimit(RLIMIT_NOFILE, &before);
    if (before.rlim_max < 4 * rlim_t{count})
        GTEST_SKIP() << "the hard limit on descriptors is only " << before.rlim_max;
    const rlimit lowered{1024, before.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &lowered);
    options.settings.max_calls = 2 * count;
    ::mkfifo(scratch.path("gate").c_str(), 0600);
    open_with("io.open('gate') return 0, "
              "io.open('/proc/self/limits'):read('a'):match('open files%s+(%d+)')");
    std::vector<Pending<StartResult>> setups;
    for (std::uint32_t job = 1; job <= count; ++job)
        setups.push_back(start(make_job(job)));
    EXPECT_TRUE(eventually([&] { return status().calls.size() == count; }));
    ::setrlimit(RLIMIT_NOFILE, &before);

    const Descriptor opens_the_gate(::open(scratch.path("gate").c_str(), O_RDWR | O_CLOEXEC));
    for (const auto& setup : setups)
        ASSERT_EQ(setup.get().jobinfo, Value("1024")) << log();
}

} // namespace
} // namespace sluarun::test
