// A real cluster whose controller is restarted, killed or replaced.
#include "tests/slurm/cluster_test.hpp"

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::StartsWith;

/// One job in each phase, which some upset of the controller then meets.
class Upsets : public ClusterTest {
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
        // A step on a node that has yet to register again is refused, and srun then waits a minute.
        ASSERT_BECOMES(as_admin("scontrol show node n1"), HasSubstr("SlurmdStartTime=2"));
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
    skip_requeue_delay(starting);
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

TEST_F(Upsets, ARestartWithBadSettingsRunsPlainJobsAndLeaksNothingOnceTheyAreMended) {
    start({});
    running = submit_lasting("--network=a -w n1");
    ASSERT_BECOMES(output_of(running), "started\n");
    stop_controller(Controller::primary, SIGTERM);
    scratch.write("etc/sluarun.conf", "timeuot = 120\n");
    start_controller(Controller::primary);

    const JobId refused = submit("--no-requeue --network=a -w n2");
    EXPECT_EQ(as_owner("srun -w n3 true").status, 0);
    end_job(running);
    ASSERT_BECOMES(state_of(refused) + state_of(running), "CANCELLEDCOMPLETED");
    EXPECT_THAT(node("n1"), AllOf(StartsWith(failed_for(running)), HasSubstr("timeuot")));
    EXPECT_EQ(node("n2"), "in service");
    EXPECT_EQ(node("n3"), "in service");

    scratch.write("etc/sluarun.conf", "reconcile-interval = 0.3\norphan-grace = 1\n");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(running), "setup teardown");
    EXPECT_EQ(as_owner("srun --network=a true").status, 0);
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
