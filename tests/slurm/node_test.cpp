// Nodes on a real cluster: their drains, which always mean a failure.
#include "tests/slurm/cluster_test.hpp"

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::MatchesRegex;
using ::testing::Not;
using ::testing::StartsWith;

using Nodes = ClusterTest;

struct Policy {
    std::string name;
    bool blocks;
    bool drains;
};

class Teardowns : public ClusterTest, public ::testing::WithParamInterface<Policy> {};

TEST_P(Teardowns, EndWithTheNodeStatesThatSlurmGives) {
    const auto& [name, blocks, drains] = GetParam();
    start({.fabric_flags = {blocks ? "block" : "no-block"},
           .settings =
               formatted("timeout = 6\nretry-interval = 0.2\ndrain-on-failure = {}", drains)});
    const struct {
        std::string behaviour, node, calls;
        std::optional<std::string> cause;
    } cases[] = {
        {"hang", "n1", "setup teardown", "timed out"},
        {"fail", "n2", "setup teardown", "returned -1"},
        {"raise", "n3", "setup teardown", "the fabric said no"},
        {"busy", "n2", blocks ? "setup teardown teardown teardown" : "setup teardown", "EAGAIN"},
        {"busy_once", "n3", blocks ? "setup teardown teardown" : "setup teardown",
         blocks ? std::nullopt : std::optional("EAGAIN")},
    };
    std::vector<JobId> jobs;
    for (const auto& row : cases)
        jobs.push_back(
            submit(formatted("--hold -w {} --network=teardown={}", row.node, row.behaviour)));
    as_admin(formatted("scontrol release {}", jobs.front()));

    // The hung one is looked at last, and the others take turns on their nodes meanwhile.
    for (const std::size_t index : {1, 2, 3, 4, 0}) {
        const auto& row = cases[index];
        const JobId job = jobs[index];
        SCOPED_TRACE(row.behaviour);
        as("root", formatted("scontrol release {}", job));
        ASSERT_BECOMES(state_of(job), "COMPLETED");
        EXPECT_EQ(calls_for(job), row.calls);
        if (row.cause && drains)
            EXPECT_THAT(node(row.node), AllOf(StartsWith(failed_for(job)), HasSubstr(*row.cause)));
        else
            EXPECT_EQ(node(row.node), "in service");
        if (!row.cause)
            continue;
        EXPECT_THAT(open_runs(), HasSubstr("failed"));
        EXPECT_EQ(as("slurm", formatted("sluarun forget {}", job)).status, 0);
        ASSERT_BECOMES(node(row.node), "in service");
    }
    EXPECT_EQ(times_logged(Controller::primary, "DRAIN") > 0, drains);
    EXPECT_EQ(fabric_entries(), blocks ? 4 : 5);
    EXPECT_EQ(open_runs(), "");
}

INSTANTIATE_TEST_SUITE_P(, Teardowns,
                         ::testing::Values(Policy{"Blocking", true, true},
                                           Policy{"NotBlocking", false, true},
                                           Policy{"BlockingWithoutDrains", true, false}),
                         [](const auto& instance) { return instance.param.name; });

TEST_F(Nodes, WhosePrologOrEpilogFailsStayDrainedWhateverBecomesOfTheTeardown) {
    const std::string check = scratch.write("check", R"(#!/bin/sh
case $SLURMD_NODENAME.$SLURM_SCRIPT_CONTEXT in n[12].epilog*) sleep 1; exit 1;; n3.prolog*) exit 1; esac)");
    as_admin("chmod 755 " + check);
    start({.fabric_flags = {"block"}, .slurm_conf = formatted("Prolog={0}\nEpilog={0}", check)});
    const JobId slow = submit("--network=teardown=gate -w n1");
    const JobId failing = submit("--network=teardown=fail -w n2");
    EXPECT_NE(as_owner("srun --network=a -w n3 true").status, 0);
    ASSERT_BECOMES(node("n1"), "drained: Epilog error");
    open_gate(slow);
    ASSERT_BECOMES(as_admin("squeue -h"), IsEmpty());
    as_admin(formatted("sluarun forget {}", failing));

    // A later failure is drained and undone, so by then any undrain of these would have come.
    as_admin("scontrol update node=n3 state=resume && echo '#!/bin/true' > " + check);
    const JobId later = submit("--network=teardown=fail -w n3");
    ASSERT_BECOMES(node("n3"), StartsWith(failed_for(later)));
    as_admin(formatted("sluarun forget {}", later));
    ASSERT_BECOMES(node("n3"), "in service");
    EXPECT_EQ(node("n1"), "drained: Epilog error");
    EXPECT_EQ(node("n2"), "drained: Epilog error");
    EXPECT_THAT(controller_log(), HasSubstr("Prolog"));
}

TEST_F(Nodes, KeepAnAdminsReasonWhetherItCameBeforeOursOrAfter) {
    start({.fabric_flags = {"block"}});
    const JobId job = submit("--network=teardown=gate_then_fail -N3");
    ASSERT_BECOMES(calls_for(job), "setup teardown");
    as_admin("scontrol update node=n2 state=drain reason=before");
    open_gate(job);
    for (const std::string name : {"n1", "n3"})
        ASSERT_BECOMES(node(name), StartsWith(failed_for(job)));
    as_admin("scontrol update node=n3 state=drain reason=after");
    set_flag("mended");
    as_admin("sluarun retry --all");
    ASSERT_BECOMES(node("n1"), "in service");
    EXPECT_EQ(node("n2"), "drained: before");
    EXPECT_EQ(node("n3"), "drained: after");
}

TEST_F(Nodes, ComeBackWithOneRetryAfterAnOutageHasFailedFiftyTeardowns) {
    start({.fabric_flags = {"block"}});
    const JobId array = submit("--network=a --array=1-50 -o /dev/null", "exec sleep 600");
    ASSERT_BECOMES(as_admin("squeue -h -t running | wc -l"), "50\n");
    EXPECT_EQ(fabric_entries(), 50);
    set_flag("outage");
    as_admin(formatted("scancel {}", array));
    ASSERT_BECOMES(as_admin("squeue -h"), IsEmpty());
    EXPECT_THAT(open_runs(), MatchesRegex("(failed ?){50}"));

    stop_controller(Controller::primary, SIGTERM);
    start_controller(Controller::primary);
    ASSERT_BECOMES(open_runs(), MatchesRegex("(failed ?){50}"));
    EXPECT_EQ(as("slurm", "sluarun retry --all").status, 1);
    for (const std::string name : {"n1", "n2", "n3"})
        EXPECT_THAT(node(name), AllOf(StartsWith("drained: sluarun failed: teardown"),
                                      HasSubstr("the fabric is unreachable")));

    clear_flag("outage");
    EXPECT_EQ(as("slurm", "sluarun retry --all").status, 0);
    EXPECT_EQ(fabric_entries(), 0);
    ASSERT_TRUE(comes_to_rest());
}

TEST_F(Nodes, FollowTheInventoryWhileItsOrphansAreTornDown) {
    start({.fabric_flags = {"inventory"},
           .settings = "timeout = 120\nreconcile-interval = 0.3\norphan-grace = 1\n"});
    const JobId live = submit_lasting("--network=a -w n1");
    ASSERT_BECOMES(output_of(live), "started\n");
    set_flag("entries/sBR1JB8J1YM400");
    set_flag("inventory", R"({"entries": [{"sluid": "sBR1JB8J1YM400", "job_id": 900}],
                              "bad_nodes": {"n2": "link down", "unknown": "link down"}})");
    ASSERT_BECOMES(node("n2"), "drained: sluarun failed: inventory: link down");
    ASSERT_BECOMES(calls_for(900), StartsWith("teardown"));
    set_flag("inventory", "{}");
    ASSERT_BECOMES(node("n2"), "in service");
    EXPECT_EQ(calls_for(live), "setup");
    end_job(live);
    ASSERT_TRUE(comes_to_rest());
}

TEST_F(Nodes, InTheCloudAreDrainedAndReturnedWhileOffButNotWhileTheyPowerUpForAJob) {
    start({.fabric_flags = {"inventory"},
           .settings = "timeout = 120\nreconcile-interval = 0.3\norphan-grace = 0\n",
           .slurm_conf = "SuspendProgram=/bin/true\nResumeProgram=/bin/true\nSuspendTime=600\n"
                         "ResumeTimeout=600\nNodeName=c[1-2] NodeAddr=127.0.0.1 Port=[7101-7102] "
                         "NodeHostname=primary State=CLOUD\nPartitionName=cloud Nodes=c[1-2]"});
    const JobId job = submit("-p cloud -w c1");
    ASSERT_BECOMES(state_of(job), "CONFIGURING");
    const auto logged = [&](const char* text) {
        return std::to_string(times_logged(Controller::primary, text));
    };
    set_flag("inventory", R"({"bad_nodes": {"c1": "link down", "c2": "link down"}})");
    ASSERT_BECOMES(logged("node c2 reason set to: sluarun failed: inventory"), "1");
    set_flag("inventory", R"({"bad_nodes": {"c1": "link down"}})");
    ASSERT_BECOMES(logged("node c2 state set to IDLE"), "1");
    EXPECT_EQ(logged("node c1 reason"), "0");
    EXPECT_EQ(field_of(job, "RestartCnt") + state_of(job), "0CONFIGURING");
    as_admin(formatted("scancel {}", job));
    ASSERT_BECOMES(logged("node c1 reason set to: sluarun failed: inventory"), "1");
}

TEST_F(Nodes, RunPlainJobsUndrainedWhenTheSupervisorIsDown) {
    start({.settings = "socket = nobody-listens\nqueue-timeout = 1\n"});
    const JobId managed = submit("--no-requeue --network=a");
    EXPECT_EQ(as_owner("srun -N3 -J plain true").status, 0);
    ASSERT_BECOMES(state_of(managed), "CANCELLED");
    ASSERT_BECOMES(state_of(job_named("plain")), "COMPLETED");
    EXPECT_THAT(controller_log(), Not(HasSubstr("DRAIN")));
}

TEST_F(Nodes, RunPlainJobsUndrainedWhenNoScriptIsUsable) {
    start({.settings = "script = missing.lua\n"});
    const JobId managed = submit("--no-requeue --network=a");
    EXPECT_EQ(as_owner("srun -N3 true").status, 0);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(state_of(managed), "CANCELLED");
    EXPECT_THAT(controller_log(), AllOf(HasSubstr("missing.lua"), Not(HasSubstr("DRAIN"))));
}

} // namespace
} // namespace sluarun::test
