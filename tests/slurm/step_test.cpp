// The step functions on a real cluster.
#include "tests/slurm/cluster_test.hpp"

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using Steps = ClusterTest;

TEST_F(Steps, FailOrDrainAsTheirFunctionsSay) {
    start({.fabric_flags = {"steps"}, .settings = "timeout = 6\n", .spank = "optional"});
    const struct {
        std::string network, output, state, calls;
    } cases[] = {
        {"preinit=fail", "", "FAILED", "preinit(1)"},
        {"init=fail", "", "FAILED", whole_step},
        {"init=crash", "", "FAILED", "preinit(1) init(2) postfini(1)"},
        {"init=hang", "", "FAILED", "preinit(1) init(2) postfini(1)"},
        {"preinit=raise,init=raise,postfini=raise", "ran\n", "COMPLETED", whole_step},
        {"preinit=busy,init=busy,postfini=busy", "ran\n", "COMPLETED", whole_step},
    };
    std::vector<JobId> jobs;
    for (const auto& row : cases)
        jobs.push_back(submit("-w n1 -e /dev/null --network=" + row.network, "srun echo ran"));

    // The job ends, and Slurm signals what is left of the step, while postfini is at work.
    EXPECT_EQ(as_owner("srun -w n2 -J slow --network=postfini=slow true").status, 0);
    EXPECT_EQ(as_owner("srun -w n3 -J failing --network=postfini=fail true").status, 0);
    const JobId failing = job_named("failing");
    const std::string drained =
        formatted("drained: sluarun failed: postfini of JobId={}: returned -1", failing);
    ASSERT_BECOMES(node("n3"), drained);

    for (std::size_t index = 0; const auto& row : cases) {
        SCOPED_TRACE(row.network);
        const JobId job = jobs[index++];
        ASSERT_BECOMES(state_of(job), row.state);
        EXPECT_EQ(output_of(job), row.output);
        EXPECT_EQ(step_calls_for(job, "n1"), row.calls);
        EXPECT_EQ(calls_for(job), "setup teardown");
    }
    ASSERT_BECOMES(state_of(failing), "COMPLETED");
    EXPECT_EQ(node("n3"), drained);
    as_admin("scontrol update node=n3 state=resume");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(step_calls_for(job_named("slow"), "n2"), whole_step);
}

TEST_F(Steps, WhosePostfiniFailsReplaceAHoldButNotAnAdminsReason) {
    start({.fabric_flags = {"steps", "block"}});
    const JobId holder = submit_lasting("--network=teardown=gate -w n1");
    const JobId job = submit("--network=postfini=fail -N2 -w n[1-2]",
                             "srun sh -c 'echo started; until [ -e go ]; do sleep 0.2; done'");
    ASSERT_BECOMES(output_of(holder) + output_of(job), "started\nstarted\nstarted\n");
    end_job(holder);
    ASSERT_BECOMES(calls_for(holder), "setup teardown");
    as_admin("scontrol update node=n2 state=drain reason='bad disk' && touch go");
    ASSERT_BECOMES(node("n1"), StartsWith("drained: sluarun failed: postfini"));
    open_gate(holder);
    ASSERT_BECOMES(state_of(holder) + state_of(job), "COMPLETEDCOMPLETED");
    EXPECT_THAT(node("n1"), StartsWith("drained: sluarun failed: postfini"));
    EXPECT_EQ(node("n2"), "drained: bad disk");
}

TEST_F(Steps, GetTheirPostfiniEvenIfTheResidentChildWasKilled) {
    start({.fabric_flags = {"steps"}});
    const JobId job = submit("--network=a -w n1",
                             "srun sh -c 'echo started; until [ -e go ]; do sleep 0.2; done'");
    ASSERT_BECOMES(output_of(job), "started\n");
    std::size_t killed = 0;
    for (const Descendant& process : descendants())
        if (process.name.starts_with("sluarun") &&
            content_of(formatted("/proc/{}/environ", process.pid)).find("SLURMD_NODENAME=") !=
                std::string::npos)
            killed += ::kill(process.pid, SIGKILL) == 0;
    EXPECT_GT(killed, 0);
    scratch.write("work/go", "");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(step_calls_for(job, "n1"), "preinit(1) init(2) postfini(1)");
    EXPECT_EQ(state_of(job), "COMPLETED");
    // Under cgroup v2 a runner that came back by itself would keep the step from ending.
    EXPECT_THAT(scratch.read("log/n1"), ::testing::HasSubstr("the supervisor has gone"));
    EXPECT_THAT(scratch.read("log/n1"), ::testing::Not(::testing::HasSubstr("is back")));
}

TEST_F(Steps, OfBatchAndInteractiveKindGetInitOnlyIfTheScriptAsks) {
    start({.fabric_flags = {"steps"},
           .slurm_conf = "LaunchParameters=use_interactive_step\n"
                         "InteractiveStepOptions=\"--interactive printenv SECRET PARTITION\""});
    const JobId ordinary = submit("--network=a -w n1", "echo $SECRET");
    ASSERT_BECOMES(state_of(ordinary), "COMPLETED");
    EXPECT_EQ(output_of(ordinary), "\n");
    EXPECT_EQ(step_calls_for(ordinary, "n1"), "");

    set_flag("special");
    const JobId batch = submit("--network=a -w n1", "echo $SECRET $PARTITION");
    const JobId failing = submit("--network=init=fail -w n2 -e /dev/null", "echo ran");
    const Finished interactive = as_owner("salloc --network=a -w n3 -J salloc");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(output_of(batch), secret_of(batch) + " none\n");
    EXPECT_EQ(step_calls_for(batch, "n1"), "init(1)");
    EXPECT_EQ(interactive.out, secret_of(job_named("salloc")) + "\nmain\n") << interactive.err;
    EXPECT_EQ(step_calls_for(job_named("salloc"), "n3"), "init(1)");
    EXPECT_EQ(state_of(failing), "FAILED");
    EXPECT_EQ(output_of(failing), "");
}

TEST_F(Steps, AskTheControllerOncePerNodeAndStartNothingForAnUnmanagedJob) {
    start({.fabric_flags = {"steps"}});
    const auto requests_by_nodes = [&](const std::string& options) {
        const JobId job = submit(options + " -N3 --ntasks-per-node=4",
                                 "echo started; until [ -e go.$SLURM_JOB_ID ]; do sleep 0.2; done\n"
                                 "for i in 1 2 3 4; do srun --exact -n3 true & done; wait\n"
                                 "srun -n3 true; echo done; sleep 600");
        EXPECT_TRUE(becomes([&] { return output_of(job); }, "started\n"));
        as_admin(formatted("sdiag --reset && touch go.{}", job));
        EXPECT_TRUE(becomes([&] { return output_of(job); }, HasSubstr("done")));
        const std::string count = as_admin("sdiag | grep JOB_INFO_SINGLE | grep -o 'count:[0-9]*'");
        as_admin(formatted("scancel {}", job));
        return count;
    };
    // The batch step has already asked for its node.
    EXPECT_EQ(requests_by_nodes("--network=a"), "count:2\n");
    ASSERT_TRUE(comes_to_rest());

    // Any attempt to start a supervisor would now fail the step.
    as_admin("chmod 000 ../bin/sluarun-*");
    EXPECT_EQ(requests_by_nodes(""), "count:2\n");
    EXPECT_EQ(as_owner("srun -N3 true").status, 0);
    ASSERT_TRUE(comes_to_rest());
}

TEST_F(Steps, OnConfiglessNodesFindTheirFilesInEtcSluarun) {
    start({.fabric_flags = {"steps"}, .configless = true});
    const JobId job = submit("--network=a -N2 -w n[1-2]", "srun -N1 printenv SECRET SLURM_CONF");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_THAT(output_of(job), AllOf(StartsWith(secret_of(job)), HasSubstr("conf-cache")));
}

} // namespace
} // namespace sluarun::test
