// A real cluster whose controller is restarted, killed or replaced.
#include "tests/slurm/cluster_test.hpp"

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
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
        waiting = submit("-w n3", show_fabric);
        ASSERT_BECOMES(state_of(waiting), "CONFIGURING");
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
        EXPECT_EQ(state_of(waiting), "CONFIGURING");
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
        for (const JobId job : {starting, running, ending, waiting})
            EXPECT_EQ(state_of(job), "COMPLETED") << job;
        EXPECT_EQ(output_of(starting), formatted("s3cret-{}-{}\n", starting, requeues));
        EXPECT_EQ(calls_for(running), "setup teardown");
        EXPECT_THAT(output_of(waiting),
                    AllOf(StartsWith("on the fabric:"), Not(HasSubstr(formatted(" {}", ending)))));
        EXPECT_THAT(as_admin("cat ../log/*"), Not(HasSubstr("DRAIN")));
    }

    const Site site{.fabric_flags = {"block", "steps"}};
    JobId starting = 0;
    JobId running = 0;
    JobId ending = 0;
    JobId waiting = 0; // For the teardown of that one.
};

TEST_F(Upsets, AReconfigureAndARestartLeakNothing) {
    start(site);
    ASSERT_NO_FATAL_FAILURE(start_jobs());
    const int cuts = reconfigure() ? 1 : 0;
    ASSERT_NO_FATAL_FAILURE(expect_all_to_carry_on(cuts));
    stop_controller(Controller::primary, SIGTERM);
    start_controller(Controller::primary);
    ASSERT_NO_FATAL_FAILURE(expect_all_to_carry_on(cuts + 1));
    expect_all_to_finish();
}

TEST_F(Upsets, ADaemonCarriesOnThroughAGoodReconfigureAndAFailedOne) {
    Site daemon = site;
    daemon.as_daemon = true;
    start(daemon);
    ASSERT_NO_FATAL_FAILURE(start_jobs());
    const pid_t first = pid_of(Controller::primary);
    const bool forks = reconfigure();
    ASSERT_NO_FATAL_FAILURE(expect_all_to_carry_on(forks ? 1 : 0));
    const pid_t second = pid_of(Controller::primary);
    EXPECT_EQ(second != first, forks);

    // Before 23.11 a bad slurm.conf ends slurmctld, with or without us.
    if (forks) {
        // A slip that the nodes survive, since they too read the file again.
        as_admin("echo JobSubmitPlugins=typo >> ../etc/slurm.conf");
        EXPECT_NE(as("root", "scontrol reconfigure").status, 0);
        EXPECT_EQ(pid_of(Controller::primary), second);
        ASSERT_NO_FATAL_FAILURE(expect_all_to_carry_on(1));
    }
    expect_all_to_finish();
    EXPECT_EQ(as_owner("srun --network=a true").status, 0);
    ASSERT_TRUE(comes_to_rest());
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

TEST_F(Upsets, RunsOfJobsThatTheControllerHasLostAreTornDownAtOnceAndTheirNodesWait) {
    start({.settings = "timeout = 120\nreconcile-interval = 0\n"});
    starting = submit("--network=setup=gate -w n1");
    running = submit_lasting("--network=teardown=gate -w n2");
    ASSERT_BECOMES(calls_for(starting) + output_of(running), "setupstarted\n");
    stop_controller(Controller::primary, SIGKILL);
    as_admin("rm -f ../state/job_state* && echo FirstJobId=100 >> ../etc/slurm.conf");
    start_controller(Controller::primary);
    ASSERT_BECOMES(calls_for(running), "setup teardown");
    ASSERT_BECOMES(calls_for(starting), "setup teardown(nil)");
    waiting = submit("-w n2", show_fabric);
    ASSERT_BECOMES(state_of(waiting), "CONFIGURING");
    EXPECT_EQ(as_owner("srun -w n1 true").status, 0);
    EXPECT_EQ(state_of(waiting), "CONFIGURING");
    open_gate(running);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(output_of(waiting), "on the fabric:\n");
}

TEST_F(Upsets, AStartThatWasForgottenAndMadeAgainGivesItsStepsTheNewJobinfo) {
    start(site);
    const JobId job = submit("--hold --network=a -N2 -w n2",
                             "srun sh -c 'echo $SLURMD_NODENAME of $SET_UP_ON' | sort\n"
                             "[ -e again ] || kill -STOP $$");
    const JobId mark = wait_until_state_is_saved();
    as_admin(formatted("cp -a ../state saved && scontrol update job={0} excnodelist=n3 && "
                       "scontrol release {0}",
                       job));
    const std::string first = "n1 of n[1-2]\nn2 of n[1-2]\n";
    ASSERT_BECOMES(output_of(job), first);

    // Its batch step ends unheard, so no node runs an epilog, and n2 keeps its copy of the job.
    stop_controller(Controller::primary, SIGKILL);
    for (const Descendant& process : descendants())
        if (process.name == "slurmstepd" || process.name == "slurm_script")
            ::kill(process.pid, SIGKILL);
    as_admin("touch again && cp -a saved/job_state saved/hash.* ../state && "
             "rm -rf ../spool/n1/job* ../spool/n1/n1_* ../spool/n1/sluarun.*");
    ASSERT_TRUE(scratch.has(formatted("spool/n2/sluarun.n2.{}", job)));
    start_controller(Controller::primary);
    as_admin(
        formatted("scancel {1} && scontrol update job={0} excnodelist=n1 && scontrol release {0}",
                  job, mark));
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(output_of(job), first + "n2 of n[2-3]\nn3 of n[2-3]\n");
    EXPECT_EQ(field_of(job, "RestartCnt"), "0");
    EXPECT_EQ(calls_for(job), "setup teardown setup teardown");
}

TEST_F(Upsets, ALaunchThatWasForgottenIsAbortedSoThatTheNextDrainsNoNode) {
    start(site);
    const JobId job =
        submit("--network=setup=gate -N2 -w n[1-2]",
               "[ -e again ] || first=1; srun -N1 printenv SECRET; [ -z $first ] || sleep 600");
    ASSERT_BECOMES(calls_for(job), "setup");
    const JobId mark = wait_until_state_is_saved();
    as_admin("cp -a ../state/job_state saved");
    open_gate(job);
    const std::string line = secret_of(job) + "\n";
    ASSERT_BECOMES(output_of(job), line);
    stop_controller(Controller::primary, SIGKILL);
    as_admin("touch again && cp -a saved ../state/job_state");
    start_controller(Controller::primary);
    as_admin(formatted("scancel {}", mark));
    ASSERT_BECOMES(field_of(job, "RestartCnt") + state_of(job), "0COMPLETED", 5 * patience);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_THAT(output_of(job), AllOf(StartsWith(line), ::testing::EndsWith("\n" + line)));
    EXPECT_EQ(calls_for(job), "setup teardown");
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

    scratch.write("etc/sluarun.conf", "timeout = 120\n");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(running), "setup teardown");
    EXPECT_EQ(as_owner("srun --network=a true").status, 0);
}

TEST_F(Upsets, ARestartWithUnreadableSettingsLetsNoJobRunWithoutTheSetupThatAllHad) {
    start({.settings = "timeout = 120\njobs = all\n"});
    ASSERT_EQ(as_owner("srun true").status, 0);
    stop_controller(Controller::primary, SIGTERM);
    as_admin("chmod 000 ../etc/sluarun.conf");
    start_controller(Controller::primary);
    const JobId refused = submit("--no-requeue", "echo ran");
    ASSERT_BECOMES(state_of(refused) + output_of(refused), "CANCELLED");
    EXPECT_THAT(controller_log(), HasSubstr("all managed jobs fail until this is mended"));

    as_admin("chmod 644 ../etc/sluarun.conf");
    ASSERT_BECOMES(formatted("{}", times_logged(Controller::primary, "open runs in the")), "2");
    const JobId plain = submit("");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(plain), "setup teardown");
}

TEST_F(Upsets, OpenRunsFollowTheControllerToAServiceAndBack) {
    start({});
    running = submit_lasting("--network=a -w n1");
    ending = submit_lasting("--network=a -w n2");
    ASSERT_BECOMES(output_of(running) + output_of(ending), "started\nstarted\n");
    stop_controller(Controller::primary, SIGTERM);
    scratch.write("etc/sluarun.conf", formatted("socket = {}\n", scratch.path("run/socket")));
    Program service(command(
        "slurm", "exec sluarun serve --config ../etc/sluarun.conf --state-dir ../run/service"));
    start_controller(Controller::primary);
    end_job(ending);
    ASSERT_BECOMES(calls_for(ending) + ", " + open_runs(), "setup teardown, up");

    stop_controller(Controller::primary, SIGTERM);
    service.signal(SIGTERM);
    service.wait();
    scratch.write("etc/sluarun.conf", "");
    start_controller(Controller::primary);
    end_job(running);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(running), "setup teardown");
}

TEST_F(Upsets, ANodeRemovesItsCopyOfAJobThatGotNoEpilog) {
    start({});
    as_admin("touch ../spool/n1/sluarun.n1.8 && touch -d '-6 minutes' ../spool/n1/sluarun.n1.7");
    ASSERT_BECOMES(as_admin("cd ../spool/n1 && echo sluarun.*"), "sluarun.n1.8\n");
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

    hand_back();
    ASSERT_NO_FATAL_FAILURE(expect_all_to_carry_on(2));
    EXPECT_TRUE(eventually([&] { return supervisors_of(Controller::backup).empty(); }));
    expect_all_to_finish();
}

/// Whether the supervisor and its calls hang too, as when the whole host does.
class HungPrimary : public Upsets, public ::testing::WithParamInterface<bool> {};

TEST_P(HungPrimary, LosesTheJournalToTheBackupAndDoesNoHarmWhenItWakes) {
    start({.fabric_flags = {"block"},
           .settings = "timeout = 8\nretries = 1000\nretry-interval = 0.5\n",
           .slurm_conf = "TCPTimeout=1\nMessageTimeout=4",
           .has_backup = true});
    running = submit_lasting("--network=a -w n1");
    ending = submit("--network=teardown=busy_until_open -w n2");
    ASSERT_BECOMES(output_of(running), "started\n");
    ASSERT_BECOMES(calls_for(ending), StartsWith("setup teardown teardown"));
    const JobId mark = wait_until_state_is_saved();
    const std::vector<pid_t> frozen = freeze_primary(GetParam());

    ASSERT_BECOMES(scratch.read("log/backup"), HasSubstr("open runs in the journal"), 4 * patience);
    open_gate(ending);
    ASSERT_BECOMES(open_runs(), "up");
    const std::string teardowns = calls_for(ending);
    const JobId later = submit_lasting("--network=a -w n3");
    ASSERT_BECOMES(output_of(later), "started\n");
    EXPECT_EQ(open_runs(), "up up");

    // Slurm gives control back to the primary, which knows nothing of the later job.
    for (const pid_t pid : frozen)
        ::kill(pid, SIGCONT);
    ASSERT_BECOMES(calls_for(later), "setup teardown", 4 * patience);
    EXPECT_THAT(supervisors_of(Controller::backup), IsEmpty());
    EXPECT_EQ(calls_for(running), "setup");
    // A node's message is lost if it reaches the backup before that answers in standby.
    ASSERT_BECOMES(as("root", "scontrol ping | grep -c UP").out, "2\n");
    end_job(running);
    end_job(later); // It gets no epilog, so its node would keep its copy for some minutes.
    as_admin(formatted("scancel {} && rm -f ../spool/n3/sluarun.n3.{}", mark, later));
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(running), "setup teardown");
    EXPECT_EQ(calls_for(ending), teardowns);
    EXPECT_EQ(as_owner("srun --network=a -N3 true").status, 0);
}

INSTANTIATE_TEST_SUITE_P(, HungPrimary, ::testing::Bool(), [](const auto& instance) {
    return instance.param ? "WithItsSupervisor" : "Alone";
});

} // namespace
} // namespace sluarun::test
