// Holds on a real cluster: the next job waits in its prolog, and no node is touched.
#include "tests/slurm/cluster_test.hpp"

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Holds : public ClusterTest {
protected:
    void expect_no_drain() const { EXPECT_THAT(controller_log(), Not(HasSubstr("DRAIN"))); }

    /// A whole job elsewhere, after which one that was not held would have run too.
    void let_time_pass() const { EXPECT_EQ(as_owner("srun --network=a -w n3 true").status, 0); }

    /// Returns the job whose teardown has failed on n1.
    JobId fail_teardown_on_n1() {
        const JobId job = submit("--network=teardown=gate_then_fail -w n1");
        open_gate(job);
        EXPECT_TRUE(becomes([&] { return state_of(job); }, "COMPLETED"));
        EXPECT_THAT(node("n1"), StartsWith(failed_for(job)));
        return job;
    }
};

TEST_F(Holds, KeepJobsOfEveryKindWaitingUntilTheLastTeardownOnTheirNodesHasEnded) {
    start({.fabric_flags = {"block"},
           .settings = "timeout = 120\nretries = 1000\nretry-interval = 0.2\npartitions = main\n",
           .slurm_conf = "PartitionName=other Nodes=n1"});
    const JobId first = submit_lasting("--network=teardown=gate -N2 -w n[1-2]");
    const JobId second = submit_lasting("--network=teardown=busy_until_open -w n1");
    ASSERT_BECOMES(output_of(first) + output_of(second), "started\nstarted\n");
    end_job(first);
    end_job(second);
    ASSERT_BECOMES(calls_for(first), "setup teardown");
    ASSERT_BECOMES(calls_for(second), StartsWith("setup teardown teardown"));

    const JobId plain = submit("-w n1", show_fabric);
    const JobId outside = submit("-p other", show_fabric);
    const JobId managed = submit("--network=setup=gate -w n1");
    const JobId beside = submit("-w n2", show_fabric);
    const JobId cancelled = submit("-w n1", "echo ran");
    for (const JobId job : {plain, outside, managed, beside, cancelled})
        ASSERT_BECOMES(state_of(job), "CONFIGURING");
    as_owner(formatted("scancel {}", cancelled));
    ASSERT_BECOMES(state_of(cancelled), "CANCELLED");
    let_time_pass();
    ASSERT_BECOMES(std::to_string(fabric_entries()), "2");

    open_gate(first);
    ASSERT_BECOMES(output_of(beside), formatted("on the fabric: {}\n", second));
    EXPECT_EQ(output_of(plain) + output_of(outside) + calls_for(managed), "");
    open_gate(second);
    open_gate(managed);
    ASSERT_TRUE(comes_to_rest());
    for (const JobId job : {plain, outside})
        EXPECT_THAT(output_of(job),
                    AllOf(StartsWith("on the fabric:"), Not(HasSubstr(formatted(" {}", second)))));
    EXPECT_EQ(calls_for(managed), "setup teardown");
    EXPECT_EQ(output_of(cancelled), "");
    expect_no_drain();
}

TEST_F(Holds, LeaveANeighboursStepsAlone) {
    start({.fabric_flags = {"block"}});
    const JobId neighbour = submit_lasting("-N2 -w n[1-2]");
    ASSERT_BECOMES(output_of(neighbour), "started\n");
    const JobId job = submit("--network=teardown=gate -N2 -w n[1-2]");
    ASSERT_BECOMES(calls_for(job), "setup teardown");
    const std::string step = formatted("srun --immediate --jobid={} -N2 true", neighbour);
    EXPECT_EQ(as_owner(step).status, 0);
    open_gate(job);
    ASSERT_BECOMES(state_of(job), "COMPLETED");
    EXPECT_EQ(as_owner(step).status, 0);
    end_job(neighbour);
    ASSERT_TRUE(comes_to_rest());
    expect_no_drain();
}

TEST_F(Holds, ThatEndInFailureDrainTheNodeAndRefuseTheWaitingJobsWithTheReason) {
    start({.fabric_flags = {"block"}});
    const JobId job = submit("--network=teardown=gate_then_fail -w n1");
    ASSERT_BECOMES(calls_for(job), "setup teardown");
    const JobId batch = submit("--network=a -w n1", "echo ran");
    Program srun(command("nobody", "exec srun -w n1 echo ran"));
    ASSERT_BECOMES(as_admin("squeue -h -t configuring | wc -l"), "2\n");
    open_gate(job);

    const std::string cause = formatted("teardown of JobId={}: returned -1", job);
    const Finished refused = srun.wait();
    EXPECT_THAT(node("n1"), StartsWith(failed_for(job)));
    EXPECT_NE(refused.status, 0);
    EXPECT_EQ(refused.out, "");
    EXPECT_THAT(refused.err, HasSubstr(cause));
    ASSERT_BECOMES(field_of(batch, "RestartCnt") + state_of(batch), "1PENDING");
    EXPECT_THAT(as_owner(formatted("scontrol show job {}", batch)).out, HasSubstr(cause));
    EXPECT_EQ(calls_for(batch) + output_of(batch), "");

    set_flag("mended");
    as_admin("sluarun retry --all");
    skip_requeue_delay(batch);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(output_of(batch), "ran\n");
    EXPECT_EQ(field_of(batch, "admin_comment"), "");
}

TEST_F(Holds, OfAFailedRunOutlastItsDrainUntilAJobThatArrivesGetsItTornDown) {
    start({});
    const JobId job = fail_teardown_on_n1();
    as_admin("scontrol update node=n1 state=resume");
    const JobId refused = submit("--no-requeue -w n1", "echo ran");
    ASSERT_BECOMES(state_of(refused), "CANCELLED");
    EXPECT_EQ(calls_for(job), "setup teardown teardown");
    EXPECT_THAT(node("n1"), StartsWith(failed_for(job)));
    EXPECT_EQ(output_of(refused), "");

    as_admin("scontrol update node=n1 state=resume");
    stop_controller(Controller::primary, SIGTERM);
    start_controller(Controller::primary);
    set_flag("mended");
    const JobId next = submit("-w n1", show_fabric);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(output_of(next), "on the fabric:\n");
    EXPECT_EQ(calls_for(job), "setup teardown teardown teardown");
}

TEST_F(Holds, OfAFailedRunEndWhenItIsForgotten) {
    start({});
    const JobId job = fail_teardown_on_n1();
    as_admin(formatted("sluarun forget {}", job));
    EXPECT_EQ(as_owner("srun -w n1 true").status, 0);
    EXPECT_EQ(calls_for(job), "setup teardown");
}

TEST_F(Holds, EndWithAFailedTeardownIfTheSiteWantsNoDrains) {
    start({.fabric_flags = {"block"}, .settings = "timeout = 120\ndrain-on-failure = false\n"});
    const JobId job = submit("--network=teardown=gate_then_fail -w n1");
    ASSERT_BECOMES(calls_for(job), "setup teardown");
    const JobId waiting = submit("-w n1");
    ASSERT_BECOMES(state_of(waiting), "CONFIGURING");
    open_gate(job);
    ASSERT_BECOMES(state_of(waiting), "COMPLETED");
    EXPECT_EQ(as_owner("srun --network=a -w n1 true").status, 0);
    EXPECT_EQ(calls_for(job), "setup teardown");
    expect_no_drain();
}

TEST_F(Holds, OfATeardownThatDoesNotBlockDelayOnlyTheNextSetup) {
    start({});
    const JobId first = submit("--network=teardown=gate --exclusive -w n1");
    ASSERT_BECOMES(calls_for(first), "setup teardown");
    EXPECT_EQ(as_owner("srun -w n1 true").status, 0);
    const JobId second = submit("--network=a --exclusive -w n1");
    ASSERT_BECOMES(state_of(second), "CONFIGURING");
    let_time_pass();
    EXPECT_EQ(calls_for(second), "");
    open_gate(first);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(second), "setup teardown");
}

TEST_F(Holds, OfATeardownThatDoesNotBlockButFailsStopTheJobWhoseSetupWaited) {
    start({});
    const JobId first = submit("--network=teardown=gate_then_fail -w n1");
    ASSERT_BECOMES(calls_for(first), "setup teardown");
    const JobId second = submit("--no-requeue --network=a -w n1", "echo ran");
    ASSERT_BECOMES(open_runs(), "tearing_down setting_up");
    open_gate(first);
    ASSERT_BECOMES(state_of(second), "CANCELLED");
    EXPECT_EQ(output_of(second), "");
    EXPECT_EQ(calls_for(second), "setup teardown");
}

TEST_F(Holds, OutlastTheSupervisorWhileJobsElsewhereGoOn) {
    start({.fabric_flags = {"block"}, .settings = "timeout = 120\nqueue-timeout = 250\n"});
    const JobId job = submit("--network=teardown=gate -w n1");
    ASSERT_BECOMES(calls_for(job), "setup teardown");

    // The next to get the state-dir's lock keeps the supervisor from coming back.
    const std::string lock = scratch.path("state/sluarun/supervisor.lock");
    std::filesystem::remove(lock);
    Program locker(
        command("slurm", "exec flock -F " + lock + " sh -c 'echo held; exec sleep 300'"));
    ASSERT_BECOMES(locker.out(), "held\n");
    ::kill(supervisors_of(Controller::primary).at(0), SIGKILL);
    ASSERT_BECOMES(controller_log(), HasSubstr("another supervisor is using"));
    const JobId waiting = submit("-w n1", show_fabric);
    const JobId managed = submit("--network=a -w n2");
    ASSERT_BECOMES(state_of(waiting) + state_of(managed), "CONFIGURINGCONFIGURING");
    EXPECT_EQ(as_owner("srun -w n3 true").status, 0);
    EXPECT_EQ(output_of(waiting) + calls_for(managed), "");

    locker.signal(SIGKILL);
    locker.wait();
    open_gate(job);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_THAT(output_of(waiting), Not(HasSubstr(formatted(" {}", job))));
    EXPECT_EQ(calls_for(managed), "setup teardown");
    expect_no_drain();
}

TEST_F(Holds, EndWithoutWaitingForTheSchedulersInterval) {
    start({.slurm_conf = "SchedulerType=sched/builtin\n"
                         "SchedulerParameters=batch_sched_delay=0,sched_interval=600"});
    const JobId first = submit("--network=teardown=slow --exclusive -w n1");
    const JobId next = submit(formatted("-w n1 --dependency=afterany:{}", first));
    ASSERT_BECOMES(state_of(next), "COMPLETED");
}

TEST_F(Holds, TheTeardownOfASetupThatRaisedKeepsNoJobWaitingAndDrainsNoNode) {
    start({.fabric_flags = {"block"}});
    const JobId cancelled =
        submit("--network=setup=gate_then_raise,teardown=wait_until_mended -w n1");
    ASSERT_BECOMES(calls_for(cancelled), "setup");
    as_admin(formatted("scancel {}", cancelled));
    const JobId raised = submit("--no-requeue --network=setup=raise,teardown=gate_then_fail -w n2");
    open_gate(cancelled);
    ASSERT_BECOMES(calls_for(raised), "setup teardown(nil)");
    EXPECT_EQ(as_owner("srun --network=a -w n[1-2] true").status, 0);

    open_gate(raised);
    ASSERT_BECOMES(calls_for(raised), ::testing::StartsWith("setup teardown(nil) teardown(nil)"));
    EXPECT_EQ(node("n1") + ", " + node("n2"), "in service, in service");
    set_flag("mended");
    ASSERT_TRUE(comes_to_rest());
}

} // namespace
} // namespace sluarun::test
