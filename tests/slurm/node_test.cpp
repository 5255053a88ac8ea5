// Nodes on a real cluster: holds and drains, through failed teardowns and the controller's own
// ends.
#include "tests/slurm/cluster.hpp"

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::MatchesRegex;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;

using Nodes = Cluster;

std::string held_for(JobId job) {
    return formatted("drained: sluarun hold: teardown of JobId={}", job);
}

std::string failed_for(JobId job) {
    return formatted("drained: sluarun failed: teardown of JobId={}: ", job);
}

struct Policy {
    std::string name;
    bool blocks;
    bool drains;
};

class Teardowns : public Cluster, public ::testing::WithParamInterface<Policy> {};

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

TEST_F(Nodes, KeepTheDrainThatAPrologOrEpilogMakesAroundAHold) {
    const std::string check = scratch.write("check", formatted(R"(#!/bin/sh
export PATH={}/bin:$PATH
trap '[ $? = 0 ] || scontrol update node=$SLURMD_NODENAME state=drain reason="$SLURM_SCRIPT_CONTEXT failed"' EXIT
case $SLURMD_NODENAME.$SLURM_SCRIPT_CONTEXT in n2.epilog*|n3.prolog*) exit 1; esac)",
                                                               SLURM_PREFIX));
    as_admin("chmod 755 " + check);
    start({.fabric_flags = {"block"}, .slurm_conf = formatted("Prolog={0}\nEpilog={0}", check)});
    const JobId job = submit("--network=a -N2 -w n[1-2]");
    EXPECT_NE(as_owner("srun --network=a -w n3 true").status, 0);
    ASSERT_BECOMES(as_admin("squeue -h"), IsEmpty());
    EXPECT_EQ(state_of(job), "COMPLETED");
    EXPECT_EQ(node("n1"), "in service");
    EXPECT_EQ(node("n2"), "drained: epilog_slurmd failed");
    EXPECT_EQ(node("n3"), "drained: prolog_slurmd failed");
    EXPECT_THAT(controller_log(), HasSubstr("must drain the node itself"));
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
    for (const std::string name : {"n1", "n2", "n3"}) {
        ASSERT_BECOMES(node(name), HasSubstr("reboot issued"));
        boot(name);
    }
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

/// One job in each phase, which some upset of the controller then meets.
class Upsets : public Cluster {
protected:
    void start_jobs() {
        starting = submit("--network=setup=gate -w n1", "srun printenv SECRET");
        running = submit_lasting("--network=a -w n2");
        ending = submit("--network=teardown=gate -w n3");
        ASSERT_BECOMES(calls_for(starting), "setup");
        ASSERT_BECOMES(output_of(running), "started\n");
        ASSERT_BECOMES(calls_for(ending), "setup teardown");
        ASSERT_EQ(node("n3"), held_for(ending));
    }

    /// A call that was cut off is made again, and a setup is undone first.
    void expect_all_to_carry_on(int cuts) {
        std::string setups = "setup";
        std::string teardowns = "setup teardown";
        for (int cut = 0; cut < cuts; ++cut) {
            setups += " teardown(nil) setup";
            teardowns += " teardown";
        }
        ASSERT_BECOMES(calls_for(starting), setups);
        ASSERT_BECOMES(calls_for(ending), teardowns);
        ASSERT_BECOMES(state_of(starting), "CONFIGURING");
        EXPECT_EQ(state_of(ending), "COMPLETING");
        EXPECT_EQ(node("n3"), held_for(ending));
        EXPECT_EQ(calls_for(running), "setup");
        EXPECT_EQ(fabric_entries(), 3);
    }

    void expect_all_to_finish(int requeues = 0) {
        open_gate(starting);
        open_gate(ending);
        end_job(running);
        ASSERT_TRUE(comes_to_rest());
        for (const JobId job : {starting, running, ending})
            EXPECT_EQ(state_of(job), "COMPLETED") << job;
        EXPECT_EQ(output_of(starting), formatted("s3cret-{}-{}\n", starting, requeues));
        EXPECT_EQ(calls_for(running), "setup teardown");
    }

    const Site site{.fabric_flags = {"block", "steps"}};
    JobId starting = 0;
    JobId running = 0;
    JobId ending = 0;
};

TEST_F(Upsets, AReconfigureAndARestartLeakNothing) {
    start(site);
    ASSERT_NO_FATAL_FAILURE(start_jobs());
    as_admin("scontrol reconfigure");
    // Since 23.11 a reconfigure is a restart.
    const int cuts = times_logged(Controller::primary, "Running as primary") > 1 ? 1 : 0;
    ASSERT_NO_FATAL_FAILURE(expect_all_to_carry_on(cuts));
    stop_controller(Controller::primary, SIGTERM);
    start_controller(Controller::primary);
    ASSERT_NO_FATAL_FAILURE(expect_all_to_carry_on(cuts + 1));
    expect_all_to_finish();
}

TEST_F(Upsets, AKilledControllerAndThenAKilledSupervisorLeakNothing) {
    start(site);
    ASSERT_NO_FATAL_FAILURE(start_jobs());
    const JobId mark = wait_until_state_is_saved();
    stop_controller(Controller::primary, SIGKILL);
    start_controller(Controller::primary);
    as_admin(formatted("scancel {}", mark));
    ASSERT_NO_FATAL_FAILURE(expect_all_to_carry_on(1));

    // This time Slurm is there to hear that the setup was lost.
    ::kill(supervisors_of(Controller::primary).at(0), SIGKILL);
    ASSERT_NO_FATAL_FAILURE(expect_all_to_carry_on(2));
    expect_all_to_finish(1);
}

TEST_F(Upsets, AControllerThatHasLostItsJobsLeaksNothing) {
    start({.fabric_flags = site.fabric_flags,
           .settings = "timeout = 120\nreconcile-interval = 0.3\norphan-grace = 1\n"});
    ASSERT_NO_FATAL_FAILURE(start_jobs());
    ASSERT_BECOMES(scratch.read("state/node_state"), HasSubstr("sluarun hold"));
    stop_controller(Controller::primary, SIGKILL);
    as_admin("rm -f ../state/job_state*");
    start_controller(Controller::primary);
    ASSERT_BECOMES(calls_for(running), "setup teardown");
    EXPECT_EQ(node("n3"), held_for(ending));
    open_gate(ending);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(starting), "setup teardown(nil)");
}

TEST_F(Upsets, ABackupsTakeoverAndHandBackLeakNothing) {
    Site with_backup = site;
    with_backup.has_backup = true;
    start(with_backup);
    ASSERT_NO_FATAL_FAILURE(start_jobs());
    EXPECT_THAT(supervisors_of(Controller::backup), IsEmpty());

    as_admin("scontrol takeover");
    stop_controller(Controller::primary, SIGTERM);
    ASSERT_NO_FATAL_FAILURE(expect_all_to_carry_on(1));
    EXPECT_THAT(supervisors_of(Controller::backup), SizeIs(1));

    start_controller(Controller::primary);
    ASSERT_NO_FATAL_FAILURE(expect_all_to_carry_on(2));
    EXPECT_TRUE(eventually([&] { return supervisors_of(Controller::backup).empty(); }));
    expect_all_to_finish();
}

} // namespace
} // namespace sluarun::test
