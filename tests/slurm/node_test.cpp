// Nodes on a real cluster: their holds and drains.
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
    EXPECT_EQ(times_logged(Controller::primary, "drain_nodes:") > 0, blocks);
    EXPECT_EQ(fabric_entries(), blocks ? 4 : 5);
    EXPECT_EQ(open_runs(), "");
}

INSTANTIATE_TEST_SUITE_P(, Teardowns,
                         ::testing::Values(Policy{"Blocking", true, true},
                                           Policy{"NotBlocking", false, true},
                                           Policy{"BlockingWithoutDrains", true, false}),
                         [](const auto& instance) { return instance.param.name; });

TEST_F(Nodes, StayHeldForEveryJobOnThemThroughRetriesAndKeepAnAdminsDrain) {
    start({.fabric_flags = {"block"},
           .settings = "timeout = 120\nretries = 1000\nretry-interval = 0.2\n"});
    const JobId first = submit_lasting("--network=teardown=gate -N3");
    const JobId second = submit_lasting("--network=teardown=busy_until_open -w n1");
    ASSERT_BECOMES(output_of(first) + output_of(second), "started\nstarted\n");
    as_admin("scontrol update node=n2 state=drain reason='before the hold'");
    end_job(first);
    ASSERT_BECOMES(calls_for(first), "setup teardown");
    EXPECT_EQ(node("n1"), held_for(first));
    as_admin("scontrol update node=n3 state=drain reason='during the hold'");
    end_job(second);
    ASSERT_BECOMES(calls_for(second), StartsWith("setup teardown teardown"));

    const JobId waiting = submit("-w n1");
    open_gate(first);
    ASSERT_BECOMES(state_of(first), "COMPLETED");
    EXPECT_THAT(node("n1"), StartsWith("drained: sluarun hold: "));
    ASSERT_BECOMES(field_of(waiting, "Reason"), Not("None"));
    EXPECT_EQ(state_of(waiting), "PENDING");
    EXPECT_EQ(state_of(second), "COMPLETING");

    open_gate(second);
    ASSERT_BECOMES(state_of(waiting), "COMPLETED");
    EXPECT_EQ(node("n2"), "drained: before the hold");
    EXPECT_EQ(node("n3"), "drained: during the hold");
    as_admin("scontrol update node=n[2-3] state=resume");
    ASSERT_TRUE(comes_to_rest());

    // A reason that has outlived its drain does not make a later hold look like the admin's.
    EXPECT_EQ(as_owner("srun --network=a -N3 true").status, 0);
    ASSERT_TRUE(comes_to_rest());
}

TEST_F(Nodes, ThatAreNotHeldGoToTheNextJobWhoseSetupWaitsForTheTeardown) {
    start({});
    const JobId first = submit("--network=teardown=gate --exclusive -w n1");
    const JobId second = submit("--network=a --exclusive -w n1");
    ASSERT_BECOMES(state_of(second), "CONFIGURING");
    ASSERT_BECOMES(calls_for(first), "setup teardown");
    EXPECT_EQ(as_owner("srun --network=a -w n2 true").status, 0);
    EXPECT_EQ(node("n1"), "in service");
    EXPECT_EQ(calls_for(second), "");
    open_gate(first);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(second), "setup teardown");
}

TEST_F(Nodes, GetTheirNextJobWithoutWaitingForTheSchedulersInterval) {
    start({.slurm_conf = "SchedulerType=sched/builtin\n"
                         "SchedulerParameters=batch_sched_delay=0,sched_interval=600"});
    const JobId first = submit("--network=teardown=slow --exclusive -w n1");
    const JobId next = submit(formatted("-w n1 --dependency=afterany:{}", first));
    ASSERT_BECOMES(state_of(next), "COMPLETED");
}

TEST_F(Nodes, WhosePrologOrEpilogFailsStayDrainedAfterAHold) {
    const std::string check = scratch.write("check", R"(#!/bin/sh
case $SLURMD_NODENAME.$SLURM_SCRIPT_CONTEXT in n[12].epilog*|n3.prolog*) exit 1; esac)");
    as_admin("chmod 755 " + check);
    start({.fabric_flags = {"block"}, .slurm_conf = formatted("Prolog={0}\nEpilog={0}", check)});
    const JobId job = submit_lasting("--network=a -N2 -w n[1-2]");
    ASSERT_BECOMES(output_of(job), "started\n");
    as_admin("scontrol update node=n1 state=drain reason='bad disk'");
    end_job(job);
    EXPECT_NE(as_owner("srun --network=a -w n3 true").status, 0);
    ASSERT_BECOMES(as_admin("squeue -h"), IsEmpty());
    EXPECT_EQ(state_of(job), "COMPLETED");
    EXPECT_EQ(node("n1"), "drained: bad disk");
    EXPECT_EQ(node("n2"), "drained: Epilog error");
    EXPECT_EQ(node("n3"), "drained: Prolog error");
    EXPECT_THAT(as_admin("cat ../log/n?"), Not(HasSubstr("will not drain")));
}

TEST_F(Nodes, SayWhenTheyCannotWatchTheirEpilog) {
    start({.before_daemons = "rm ../lib/relay_sluarun.so"});
    EXPECT_EQ(as_owner("srun -w n1 true").status, 0);
    ASSERT_BECOMES(scratch.read("log/n1"), HasSubstr("relay_sluarun.so is not in PluginDir"));
}

TEST_F(Nodes, ComeBackFromARebootThatMeetsAHoldUnlessAnAdminHasDrainedThem) {
    start({.fabric_flags = {"block"}, .slurm_conf = "RebootProgram=/bin/true\nResumeTimeout=600"});
    const JobId job = submit_lasting("--network=teardown=gate -N3");
    ASSERT_BECOMES(output_of(job), "started\n");
    as_admin("scontrol reboot reason=kernel n[1,3] && "
             "scontrol update node=n3 state=drain reason='bad disk'");
    end_job(job);
    ASSERT_BECOMES(calls_for(job), "setup teardown");
    as_admin("scontrol reboot n2");
    for (const std::string name : {"n1", "n2", "n3"})
        ASSERT_BECOMES(node(name), HasSubstr("reboot issued"));
    boot_nodes();
    ASSERT_BECOMES(as_admin("scontrol show node"), Not(HasSubstr("REBOOT")));
    EXPECT_THAT(node("n1"), StartsWith("drained: kernel : sluarun hold: "));
    EXPECT_THAT(node("n2"), StartsWith(held_for(job)));

    open_gate(job);
    ASSERT_BECOMES(state_of(job), "COMPLETED");
    EXPECT_EQ(node("n1"), "in service");
    EXPECT_EQ(node("n2"), "in service");
    EXPECT_THAT(node("n3"), StartsWith("drained: bad disk"));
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
