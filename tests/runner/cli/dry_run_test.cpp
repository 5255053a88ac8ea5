// `sluarun run`: a job's life, how it is shown, and how it ends when interrupted.
#include "tests/runner/cli/dry_run_test.hpp"
#include "protocol/base/limits.hpp"

#include <unistd.h>

#include <csignal>

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(DryRun, TheJsonHasEachCallThatWasDue) {
    script("slurm_switch_step_preinit = nil");
    const Value report = json({"run", "switch.lua", "--set", "job_id=5", "--steps", "2"});
    EXPECT_EQ(text(report.at("job_id")), "5");
    EXPECT_EQ(text(report.at("job")), "ran");
    EXPECT_EQ(text(report.at("nodes")), "released");
    EXPECT_EQ(text(report.at("warnings")), "[]");
    const Value& calls = report.at("calls");
    EXPECT_EQ(column(calls, "step"), "null 1 1 1 2 2 2 null");
    EXPECT_THAT(column(calls, "ending"), ::testing::StartsWith("returned undefined returned"));
    EXPECT_EQ(text(elements(calls).at(0).at("response")), "AAEFAQN2bmkJBAA=");
    EXPECT_EQ(text(elements(calls).at(0).at("jobinfo")), R"({"vni":1024})");
    EXPECT_THAT(text(elements(calls).at(2).at("env")),
                AllOf(HasSubstr(R"("VNI":"1024")"), HasSubstr(R"("OLD":null)")));
}

TEST_F(DryRun, FollowsTheJobsAndPartitionsSettings) {
    const struct {
        Words options;
        std::string warnings;
    } cases[] = {
        {{"--set", "network="}, "no-network"},
        {{"--set", "network=", "--jobs", "all"}, ""},
        {{"--partitions", "gpu,ib"}, ""},
        {{"--partitions", "gpu,ib", "--set", "partition=ib,cpu"}, ""},
        {{"--partitions", "gpu,ib", "--set", "partition=cpu,ib", "--jobs", "all"},
         "other-partition"},
    };
    for (auto [words, warnings] : cases) {
        SCOPED_TRACE(::testing::PrintToString(words));
        script("");
        words.insert(words.begin(), {"run", "switch.lua"});
        EXPECT_EQ(column(json(words).at("warnings"), "id"), warnings);
        EXPECT_EQ(trace(), warnings.empty() ? "setup;preinit;init;postfini;teardown 1024;" : "");
    }
}

TEST_F(DryRun, EachLifeEndsAsItWouldInSlurm) {
    struct Life {
        std::string changes;
        Words options;
        std::string trace;
        std::string verdicts;
        int status;
        std::string told;
    };
    const std::string steps = "setup;preinit;init;postfini;";
    const std::string eagain = "function slurm_switch_job_complete() return slurm.EAGAIN end";
    const std::vector<Life> lives{
        {"", {}, steps + "teardown 1024;", "ran released", 0, "would release dryrun[1-2]"},
        {"", {"--steps", "0"}, "setup;teardown 1024;", "ran released", 0, "The job ran."},
        {"", {"--set", "network="}, "", "ran released", 0, "--set network="},
        {"function slurm_switch_job_start() return 0 end", {}, "", "ran released", 0, "unmanaged"},
        {"function slurm_switch_job_start() return -1 end",
         {},
         "",
         "failed released",
         1,
         "would requeue"},
        {"function slurm_switch_job_start() return -1 end",
         {"--set", "requeue=0"},
         "",
         "failed released",
         1,
         "would cancel"},
        {"function slurm_switch_job_start() os.exit(3) end",
         {},
         "teardown nil;",
         "failed released",
         1,
         "would requeue"},
        {"function slurm_switch_job_start() error('x') end",
         {},
         "teardown nil;",
         "failed released",
         1,
         "would requeue"},
        {"function slurm_switch_job_start() error('x') end function slurm_switch_job_complete() "
         "return -1 end",
         {},
         "",
         "failed released",
         1,
         "would go on trying"},
        {"function slurm_switch_step_preinit() return -1 end",
         {"--steps", "2"},
         "setup;teardown 1024;",
         "failed released",
         1,
         "A step failed"},
        {"function slurm_switch_step_init() return -1 end",
         {"--steps", "2"},
         "setup;preinit;postfini;teardown 1024;",
         "failed released",
         1,
         "A step failed"},
        {"function slurm_switch_step_init() error('x') end",
         {},
         "setup;preinit;postfini;teardown 1024;",
         "ran released",
         0,
         "carry on"},
        {"function slurm_switch_step_postfini() return -1 end",
         {},
         "setup;preinit;init;teardown 1024;",
         "ran drained",
         1,
         "would drain"},
        {"function slurm_switch_job_complete() return -1 end",
         {"--drain-on-failure", "false"},
         steps,
         "ran released",
         1,
         "drain-on-failure is off"},
        {eagain, {}, steps, "ran drained", 1, "EAGAIN is retried only if"},
        {std::string(blocks) + eagain,
         {"--retry-interval", "0"},
         steps,
         "ran drained",
         1,
         "attempt 3"},
        {std::string(blocks), {}, steps + "teardown 1024;", "ran released", 0, "would hold"},
        {"not Lua", {}, "", "failed released", 1, "switch.lua:9:"},
    };
    for (Life life : lives) {
        SCOPED_TRACE(life.changes + ::testing::PrintToString(life.options));
        script(life.changes);
        life.options.insert(life.options.begin(), {"run", "switch.lua"});
        const Value report = json(life.options, life.status);
        EXPECT_EQ(trace(), life.trace);
        EXPECT_EQ(text(report.at("job")) + ' ' + text(report.at("nodes")), life.verdicts);

        const Finished shown = sluarun(life.options);
        EXPECT_EQ(shown.status, life.status);
        EXPECT_THAT(shown.out, HasSubstr(life.told));
        EXPECT_EQ(shown.err, "");
        expect_80_plain_columns(shown.out);
    }
}

TEST_F(DryRun, ABatchStepGetsItsInitOnlyIfTheScriptAsksForSpecialSteps) {
    const Words words{"run", "switch.lua", "--batch-step"};
    json(words);
    EXPECT_EQ(trace(), "setup;preinit;init;postfini;teardown 1024;");

    script("function slurm_switch_setup_special_steps() return true end");
    EXPECT_EQ(column(json(words).at("calls"), "step"), "null batch 1 1 1 null");
    EXPECT_EQ(trace(), "setup;init;preinit;init;postfini;teardown 1024;");
}

TEST_F(DryRun, TheFunctionsOfOneStepShareAState) {
    script("function slurm_switch_step_preinit() count = (count or 0) + 1 end "
           "function slurm_switch_step_postfini() return count end");
    EXPECT_EQ(column(json({"run", "switch.lua", "--steps", "2"}).at("calls"), "code"),
              "0 null 0 1 null 0 1 0");
}

TEST_F(DryRun, AnErrorShowsItsFileLineAndTraceback) {
    script("local function deep() error('boom') end function slurm_switch_job_start() deep() end");
    EXPECT_THAT(sluarun({"run", "switch.lua"}).out,
                AllOf(HasSubstr("switch.lua:9: boom"), HasSubstr("'deep'")));
}

TEST_F(DryRun, ForeignTextCannotMoveTheCursor) {
    script(R"(local odd = "\27[2J\r" function slurm_switch_job_start() io.write(odd) )"
           R"(slurm.log_info("%s", odd) return 0, {[odd] = odd} end )"
           R"(function slurm_switch_step_init() return 0, {A = odd} end )"
           R"(function slurm_switch_job_complete() error(odd) end)");
    const std::string out = sluarun({"run", "switch.lua", "--set", "network=\033[2J"}).out;
    EXPECT_THAT(out, HasSubstr(R"(stdout | \x1b[2J\r)"));
    EXPECT_EQ(out.find_first_of("\033\r"), std::string::npos);
}

TEST_F(DryRun, LogLinesAreShownUpToTheLogLevel) {
    script("function slurm_switch_job_start() slurm.log_info('loud') slurm.log_debug('soft') "
           "return 0 end");
    EXPECT_EQ(text(setup_call({}).at("output")),
              R"([{"stream":"log","level":"info","body":"loud"}])");
    EXPECT_EQ(column(setup_call({"--log-level", "debug"}).at("output"), "body"), "loud soft");
}

TEST_F(DryRun, ALongLineArrivesWholeInPartialRecords) {
    script("function slurm_switch_job_start() io.write(('x'):rep(1000000), '\\n') return 0 end");
    const Value call = setup_call({"--timeout", "100"});
    std::string line;
    for (const Value& record : elements(call.at("output"))) {
        line += text(record.at("body"));
        EXPECT_EQ(record.at("partial").is_null(), line.ends_with('\n'));
    }
    EXPECT_TRUE(line == std::string(1'000'000, 'x') + '\n') << line.size();
}

TEST_F(DryRun, OfAFloodTheJsonKeepsBothEndsAndCountsTheRest) {
    script("function slurm_switch_job_start() for n = 1, 8000 do "
           "io.write(('%04d'):format(n), ('x'):rep(1019), '\\n') end return 0 end");
    const Value call = setup_call({"--timeout", "100"});
    const List& records = elements(call.at("output"));
    ASSERT_EQ(records.size(), 6 * kibibyte);
    EXPECT_EQ(text(records.front().at("body")).substr(0, 4), "0001");
    EXPECT_EQ(text(records.back().at("body")).substr(0, 4), "8000");
    EXPECT_EQ(text(call.at("output_omitted")), R"({"after":4096,"records":1856,"bytes":1900544})");
}

TEST_F(DryRun, TheMadeUpJobIsTheCallersAndItsStateFollowsItsLife) {
    script("function slurm_switch_job_start(job) return 0, {job.user_id, job.num_nodes, "
           "job.job_state, sluarun.dry_run} end "
           "function slurm_switch_job_complete(job) return job.job_state end");
    const Value calls =
        json({"run", "switch.lua", "--steps", "0", "--set", "nodes=n[1-3]"}).at("calls");
    EXPECT_EQ(text(elements(calls).at(0).at("jobinfo")),
              to_json(List{::getuid(), 3, 0x4001, true}));
    EXPECT_EQ(elements(calls).at(1).at("code"), Value(0x8003));
}

TEST_F(DryRun, ALiveJobNeedsLiveAndEvenThenGetsANewSluid) {
    for (const std::string state : {"1", "2", "16384"}) {
        scratch.write("job", R"({"job_id": 7, "network": "x", "sluid": "sBR1JB8J1YM400", )"
                             R"("job_state": )" +
                                 state + "}");
        expect_refusal({"run", "switch.lua", "--job", "job"}, "--live");
        expect_refusal({"call", "switch.lua", "slurm_switch_job_complete", "--job", "job", "--set",
                        "job_state=3"},
                       "--live");
    }
    EXPECT_EQ(trace(), "");
    const Value report =
        json({"run", "switch.lua", "--job", "-", "--live"}, 0, scratch.read("job"));
    EXPECT_EQ(text(report.at("job_id")), "7");
    EXPECT_THAT(text(report.at("sluid")), AllOf(::testing::SizeIs(14), Not("sBR1JB8J1YM400")));
}

TEST_F(DryRun, FlagsOverrideTheConfigWhoseServiceIsLeftAlone) {
    script(std::string(blocks) + "function slurm_switch_job_complete() return slurm.EAGAIN end");
    scratch.write("site.conf", "socket = sock\nstate-dir = state\nlog-file = log\n"
                               "retries = 5\nretry-interval = 0\n");
    const Value report =
        json({"run", "--retries", "1", "--config", "site.conf", "--steps", "0", "--unbuffered"}, 1);
    EXPECT_EQ(column(report.at("calls"), "attempt"), "1 1 2");
    EXPECT_FALSE(scratch.has("sock") || scratch.has("state") || scratch.has("log"));
}

TEST_F(DryRun, ASignalKillsTheSetupAndTheTeardownFollows) {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        script("function slurm_switch_job_start() hang('stuck') end");
        Program run(launch({"run", "switch.lua", "--timeout", "1000", "--json"}));
        ASSERT_TRUE(reaches("stuck"));
        ::kill(-run.pid(), number); // To the group, as a terminal sends it.
        EXPECT_EQ(column(object_from(run.wait(), 1).at("calls"), "ending"), "cancelled returned");
        EXPECT_EQ(trace(), "stuck;teardown nil;");
    }
}

TEST_F(DryRun, TheTimelineAppearsAsItHappensAndAnInterruptedStepIsCleanedUp) {
    script("function slurm_switch_step_init() slurm.log_info('so far') hang('stuck') end");
    Program run(launch({"run", "switch.lua", "--timeout", "1000", "--steps", "2"}));
    ASSERT_TRUE(reaches("stuck"));
    ASSERT_TRUE(eventually([&] { return run.out().contains("so far"); }));
    run.signal(SIGINT);
    EXPECT_EQ(run.wait().status, 1);
    EXPECT_EQ(trace(), "setup;preinit;stuck;postfini;teardown 1024;");
}

TEST_F(DryRun, OnlyASecondCtrlCStopsATeardownAndSaysWhatWasLeft) {
    script("function slurm_switch_job_complete() hang('stuck') end");
    Program run(launch({"run", "switch.lua", "--timeout", "1000"}));
    ASSERT_TRUE(reaches("stuck"));
    run.signal(SIGINT);
    ASSERT_TRUE(eventually([&] { return !run.err().empty(); }));
    EXPECT_TRUE(eventually([] { return descendants_named("sleep").size() == 1; }));
    run.signal(SIGINT);
    const Finished finished = run.wait();
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, AllOf(HasSubstr("not torn down"), HasSubstr(R"({"vni":1024})")));
}

TEST_F(DryRun, AClosedPipeStillGetsItsTeardown) {
    script("function slurm_switch_step_init() while true do io.write('more\\n') end end");
    shell(R"("$0" run switch.lua --timeout 1000 | grep -q more)");
    EXPECT_EQ(trace(), "setup;preinit;postfini;teardown 1024;");
}

TEST_F(DryRun, OutputThatCannotBeWrittenIsAnError) {
    const Finished finished = shell(R"("$0" run switch.lua --json >/dev/full)");
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, HasSubstr("No space left"));
    EXPECT_EQ(shell(R"("$0" run switch.lua <&- >&- 2>&-)").status, 0);
}

} // namespace
} // namespace sluarun::test
