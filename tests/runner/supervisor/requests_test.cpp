// Requests that are late, cancelled, too large, or all that a host knows of a job.
#include "tests/support/host_test.hpp"

#include <gmock/gmock.h>

#include <csignal>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr const char* noting_teardown = "note('teardown', job.job_id, jobinfo) return 0";

/// The first call waits for the file "go", in a program that ignores SIGTERM.
constexpr const char* stubborn_once =
    R"(if not exists('once') then
           os.execute("trap '' TERM; touch once; until [ -e go ]; do sleep 0.01; done")
       end )";

class Requests : public HostTest {
protected:
    /// Only once the stubborn call's own process has had its SIGTERM.
    void let_program_end() const {
        ASSERT_TRUE(eventually([] { return descendants_named("sluarun-call").empty(); }));
        scratch.write("go", "");
    }

    static JobRecord with(FieldId field, const Value& value, JobRecord job) {
        job.set(field, value);
        return job;
    }
};

TEST_F(Requests, ACallsOwnTimeoutTakesThePlaceOfTheSetting) {
    options.settings.timeout = 1s;
    options.settings.kill_wait = 100ms;
    open_with("return 0", "return 0", R"(
        function hang() await('never') end
        function outlast() os.execute('sleep 3.5') return 0 end)");
    const auto call_of = [](const char* function, Duration timeout) {
        return Call{.invocation = {ScriptKind::switch_script, function}, .timeout = timeout};
    };
    EXPECT_EQ(call(call_of("hang", 50ms)).get().message, "timed out after 0.05 s");
    EXPECT_EQ(call(call_of("outlast", 60s)).get().ending, Ending::returned);
    EXPECT_THAT(call(call_of("hang", 0s)).get().message, HasSubstr("timeout must be"));
}

TEST_F(Requests, ACallOfNoKindIsRefused) {
    open_with("note('setup') return 0");
    const Outcome outcome = call({.invocation = {.function = "slurm_switch_job_start"}}).get();
    EXPECT_EQ(outcome.why_not_run, NotRun::refused);
    EXPECT_THAT(outcome.message, HasSubstr("no kind of script"));
    EXPECT_THAT(notes(), IsEmpty());
}

TEST_F(Requests, OneAboutTheEarlierJobOfAReusedIdLeavesTheLiveRunAlone) {
    open_with("return 0, job.submit_time", noting_teardown);
    start(with("submit_time", 200, make_job(5))).get();
    for (const JobRecord& old : {with("submit_time", 100, make_job(5)),
                                 with("restart_cnt", 3, with("submit_time", 100, make_job(5)))}) {
        EXPECT_THAT(complete(old).get().message, HasSubstr("its open run is"));
        EXPECT_EQ(start(old).get().message, "a later run of job 5 is open");
    }
    EXPECT_THAT(notes(), IsEmpty());
    complete(make_job(5)).get();
    EXPECT_THAT(notes(), ElementsAre("teardown 5 200"));
}

TEST_F(Requests, AStartThatWaitedForRoomNeverReplacesALaterOne) {
    options.settings.max_calls = 1;
    options.settings.max_queue = 0;
    open_with("if job.job_id > 100 then await(job.job_id) end return 0, job.nodes");
    for (std::uint32_t id = 1; id <= 20; ++id) {
        const auto filler = start(make_job(100 + id));
        const auto old = start(make_job(id, "old"));
        scratch.write(std::to_string(100 + id), "");
        const auto latest = start(make_job(id, "new"));
        old.get();
        EXPECT_EQ(latest.get().jobinfo, Value("new"));
    }
    for (const RunDetail& run : runs())
        EXPECT_NE(run.summary.nodes, "old");
}

TEST_F(Requests, ACancelEndsOnlyTheStartThatItNames) {
    options.settings.kill_wait = patience;
    open_with(stubborn_once + std::string("return 0, 7"), noting_teardown);
    const auto first = start(make_job(1));
    ASSERT_TRUE(eventually([&] { return scratch.has("once"); }));
    client->cancel(first.ticket);
    const auto second = start(make_job(1));
    ASSERT_EQ(runs().size(), 2);
    let_program_end();
    EXPECT_EQ(first.get().ending, Ending::cancelled);
    EXPECT_EQ(second.get().jobinfo, Value(7));
    EXPECT_THAT(notes(), ElementsAre("teardown 1 nil"));
}

TEST_F(Requests, ACancelEndsOnlyTheCompleteThatItNames) {
    options.settings.kill_wait = patience;
    open_with("return 0, 7", stubborn_once + std::string(noting_teardown));
    start(make_job(1)).get();
    const auto first = complete(make_job(1));
    ASSERT_TRUE(eventually([&] { return scratch.has("once"); }));
    client->cancel(first.ticket);
    const auto second = complete(make_job(1));
    EXPECT_EQ(first.get().message, "cancelled");
    let_program_end();
    EXPECT_EQ(second.get().code, 0);
    EXPECT_THAT(notes(), ElementsAre("teardown 1 7"));
}

TEST_F(Requests, AnUndoLeavesARunThatALaterStartHasAndEndsOneThatOnlyEarlierOnesHave) {
    open_with("await('go') return 0, 7", noting_teardown);
    client->start_job(make_job(1), [](const StartResult&) { return Disposition::undo; });
    const auto kept = start(make_job(1));
    ASSERT_EQ(runs().size(), 1);
    scratch.write("go", "");
    kept.get();
    EXPECT_EQ(runs().at(0).summary.state, RunState::up);
    client->start_job(make_job(1), [](const StartResult&) { return Disposition::undo; });
    EXPECT_TRUE(noted("teardown 1 7"));
}

TEST_F(Requests, ACompleteWaitsForTheEarlierRunThatItsOwnWasWaitingFor) {
    open_with("return 0, 7", "note('teardown') await('go') return -1");
    start(make_job(1)).get();
    start(with("restart_cnt", 1, make_job(1)));
    const auto ended = complete(make_job(1));
    ASSERT_TRUE(noted("teardown"));
    ASSERT_EQ(runs().size(), 1);
    scratch.write("go", "");
    EXPECT_TRUE(ended.get().drain);
}

TEST_F(Requests, QueueTimeoutCoversTheWaitForTeardownsToo) {
    options.settings.queue_timeout = 2s;
    open_with("return 0, 7", "await('never')");
    ASSERT_TRUE(client->serving_script());
    start(make_job(1, "n1")).get();
    complete(make_job(1));
    const auto on_its_nodes = start(make_job(2, "n1"));
    const auto of_its_job = start(make_job(1, "n2"));
    EXPECT_EQ(on_its_nodes.get().message,
              "not run within queue-timeout (2 s): a teardown was still under way on its nodes");
    EXPECT_EQ(
        of_its_job.get().message,
        "not run within queue-timeout (2 s): an earlier run of the job was still being torn down");
}

TEST_F(Requests, WithoutAJournalAJobWhoseStartWasNotSeenIsTornDownOnce) {
    open_with("return 0, job.job_id == 1 and 7 or nil", noting_teardown);
    start(make_job(1)).get();
    open();
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    start(make_job(2)).get();
    for (const JobRecord& job : {make_job(1), make_job(2), with("network", {}, make_job(3))})
        EXPECT_EQ(complete(job).mode, CompletionMode::sync);
    EXPECT_THAT(runs(), IsEmpty());
    EXPECT_THAT(notes(), ElementsAre("teardown 1 nil"));
}

TEST_F(Requests, WithoutAJournalARunOfTheLargestSizeOutlivesItsSupervisor) {
    open_with("return 0, ('j'):rep((4 << 20) - 5)",
              "note(#job.name, #job.comment, #jobinfo) return 0");
    const std::string largest(max_message_bytes - 2 * kibibyte, 'x');
    ASSERT_EQ(start(with("name", largest, make_job(1))).get().code, 0);
    ::kill(process_named("sluarun-supervisor"), SIGKILL);
    EXPECT_EQ(complete(with("comment", largest, make_job(1))).get().code, 0);
    EXPECT_THAT(notes(), ElementsAre("16775168 16775168 4194299"));
}

TEST_F(Requests, ACompleteOverTheLimitLosesItsLargeFieldsAndNotItsTeardown) {
    open_with("return 0, 7", "note(job.name, job.comment) return 0");
    start(with("name", "short", make_job(1))).get();
    const JobRecord huge = with("name", std::string(max_message_bytes, 'x'), make_job(1));
    EXPECT_EQ(complete(with("comment", "new", huge)).get().code, 0);
    EXPECT_THAT(notes(), ElementsAre("short new"));
}

TEST_F(Requests, ALongCauseIsCutBetweenCharacters) {
    open_with("error('a' .. ('\u00e9'):rep(3000), 0)");
    EXPECT_THAT(start(make_job(1)).get().message, ::testing::EndsWith("\u00e9"));
}

TEST_F(Requests, ARunThatIsUpIsForgottenOnlyByForce) {
    open_with("return 0, 7");
    const Sluid sluid = start(make_job(1)).get().sluid;
    EXPECT_THAT(client->forget(sluid).error().message, HasSubstr("--force"));
    EXPECT_TRUE(client->forget(sluid, true));
    EXPECT_THAT(runs(), IsEmpty());
}

class RaisedSetup : public Requests {
protected:
    void open_raising() {
        open_with("assert(job.job_id ~= 1, 'half done') return 0, 7",
                  "note('teardown', jobinfo, sluarun.attempt) await('go') return exists('mended') "
                  "and 0 or -1",
                  "function slurm_switch_block_job_complete() return true end");
        const StartResult result = start(make_job(1, "n1")).get();
        EXPECT_EQ(result.ending, Ending::error);
        EXPECT_FALSE(result.teardown_needed);
    }
};

TEST_F(RaisedSetup, IsTornDownWithoutHoldingOrDrainingAndAgainUntilThatSucceeds) {
    options.settings.sync_timeout = 1h;
    open_raising();
    const auto ended = complete(make_job(1));
    EXPECT_EQ(ended.mode, CompletionMode::async);
    EXPECT_EQ(start(make_job(2, "n1")).get().code, 0);
    scratch.write("go", "");
    EXPECT_EQ(ended.get().code, -1);
    EXPECT_FALSE(ended.get().drain);
    ASSERT_TRUE(noted("teardown nil 2"));
    scratch.write("mended", "");
    EXPECT_TRUE(eventually([&] { return runs().size() == 1; }));
}

TEST_F(RaisedSetup, ReleasesTheNodesOfAJobThatEndedDuringIt) {
    options.hooks.release_nodes = [this](std::uint32_t) { scratch.write("released", ""); };
    open_with("await('go') error('half done')", "await('released') return -1");
    start(make_job(1));
    const auto ended = complete(make_job(1));
    EXPECT_EQ(ended.mode, CompletionMode::block_nodes);
    scratch.write("go", "");
    EXPECT_EQ(ended.get().message, "returned -1");
    EXPECT_FALSE(ended.get().drain);
}

TEST_F(RaisedSetup, IsNeverTornDownBesideTheNextRunOfItsJobButAfterIt) {
    options.settings.state_dir = scratch.path("state");
    open_with("assert(job.restart_cnt > 0, 'half done') note('setup') return 0, job.restart_cnt",
              "note('teardown', jobinfo) return exists('mended') and 0 or -1");
    const JobRecord first = with("restart_cnt", 0, make_job(1));
    const JobRecord raised = job_naming(1, start(first).get().sluid);
    EXPECT_EQ(start(with("restart_cnt", 1, first)).get().code, 0);
    scratch.write("mended", "");
    ASSERT_EQ(notes().back(), "setup");
    scratch.write("notes", "");

    for (const bool restarts : {false, true}) {
        if (restarts)
            open();
        ASSERT_EQ(runs().size(), 2);
        const CompleteResult early = complete(raised).get();
        EXPECT_EQ(early.code, slurm_error);
        EXPECT_EQ(early.message, "postponed until the job's next run has ended");
        EXPECT_FALSE(early.drain);
    }
    EXPECT_EQ(start(with("restart_cnt", 2, first)).get().code, 0);
    EXPECT_THAT(notes(), ElementsAre("teardown 1", "teardown nil", "setup"));
    EXPECT_EQ(runs().size(), 1);
}

TEST_F(RaisedSetup, IsTornDownUnaskedAndGivenUpAfterPatience) {
    options.settings.patience = 0s;
    scratch.write("go", "");
    open_raising();
    EXPECT_TRUE(logged("giving up on the teardown of a setup that raised an error, after 0 s"));
    EXPECT_THAT(runs(), IsEmpty());
    EXPECT_THAT(notes(), ElementsAre("teardown nil 1"));
}

} // namespace
} // namespace sluarun::test
