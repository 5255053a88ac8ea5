// The step functions on a real cluster.
#include "tests/slurm/cluster_test.hpp"

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Steps : public ClusterTest {
protected:
    /// The controller cannot put back the part of a job that is named "locked".
    void start_with_locks(const std::string& settings) {
        scratch.write("job_submit.lua", R"(function slurm_job_submit() return slurm.SUCCESS end
            function slurm_job_modify(_, job, _, user)
                return job.name == "locked" and user ~= 0 and slurm.ERROR or slurm.SUCCESS
            end)");
        start({.fabric_flags = {"steps"},
               .settings = "timeout = 120\n" + settings,
               .slurm_conf = "JobSubmitPlugins=lua",
               .before_daemons = "cp ../job_submit.lua ../etc"});
    }

    void lock_comment(JobId job, std::string_view comment) const {
        as_admin(formatted("scontrol update job={0} name=locked && "
                           "scontrol update job={0} admincomment='{1}'",
                           job, comment));
    }
};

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

TEST_F(Steps, WhosePostfiniFailsReplaceOurReasonButNotAnAdmins) {
    start({.fabric_flags = {"steps", "block"}});
    const JobId holder = submit_lasting("--network=teardown=fail -w n1");
    const JobId job = submit("--network=postfini=fail -N2 -w n[1-2]",
                             "srun sh -c 'echo started; until [ -e go ]; do sleep 0.2; done'");
    ASSERT_BECOMES(output_of(holder) + output_of(job), "started\nstarted\nstarted\n");
    end_job(holder);
    ASSERT_BECOMES(node("n1"), StartsWith(failed_for(holder)));
    as_admin("scontrol update node=n2 state=drain reason='bad disk' && touch go");
    ASSERT_BECOMES(node("n1"), StartsWith("drained: sluarun failed: postfini"));
    as_admin(formatted("sluarun forget {}", holder));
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
            content_of(formatted("/proc/{}/environ", process.pid)).contains("SLURMD_NODENAME="))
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
        const int count = requests_served("REQUEST_JOB_INFO_SINGLE");
        as_admin(formatted("scancel {}", job));
        return count;
    };
    // The batch step has already asked for its node.
    EXPECT_EQ(requests_by_nodes("--network=a"), 2);
    ASSERT_TRUE(comes_to_rest());

    // Any attempt to start a supervisor would now fail the step.
    as_admin("chmod 000 ../bin/sluarun-*");
    EXPECT_EQ(requests_by_nodes(""), 2);
    EXPECT_EQ(as_owner("srun -N3 true").status, 0);
    ASSERT_TRUE(comes_to_rest());
}

TEST_F(Steps, WaitForAPartThatASitesToolHasDroppedUntilTheControllerPutsItBack) {
    start({.fabric_flags = {"steps"}, .settings = "timeout = 120\nreconcile-interval = 2\n"});
    const JobId job = submit_lasting("--network=a -N2 -w n[1-2]");
    const JobId declined = submit_lasting("--network=decline -w n3");
    ASSERT_BECOMES(output_of(job) + output_of(declined), "started\nstarted\n");
    for (const JobId each : {job, declined}) {
        as_admin(formatted("scontrol update job={} admincomment=theirs", each));
        const Finished step =
            as_owner(formatted("srun --jobid={} -n1 -N1 sh -c 'echo $SECRET'", each));
        EXPECT_EQ(step.out, (each == job ? secret_of(job) : "") + "\n") << step.err;
        EXPECT_THAT(field_of(each, "admin_comment"), StartsWith("theirs [sluarun"));
        end_job(each);
    }
    ASSERT_TRUE(comes_to_rest());
}

TEST_F(Steps, FailWithTheCauseIfTheirPartNeverComes) {
    start_with_locks("queue-timeout = 5\n");
    const JobId job = submit_lasting("--network=a -w n1");
    ASSERT_BECOMES(output_of(job), "started\n");
    for (const auto& [comment, cause] :
         {std::pair("theirs", "has no jobinfo for its step functions"),
          std::pair("[sluarun:QUJD]", "stale or forged")}) {
        lock_comment(job, comment);
        const Finished step = as_owner(formatted("srun --jobid={} echo ran", job));
        EXPECT_NE(step.status, 0);
        EXPECT_EQ(step.out, "");
        EXPECT_THAT(step.err, HasSubstr(cause));
    }
    end_job(job);
    ASSERT_TRUE(comes_to_rest());
}

TEST_F(Steps, ThatWaitForTheirPartFailIfTheControllerGivesTheirJobsIdToAPlainJob) {
    start_with_locks("queue-timeout = 300\n");
    const auto restart_after = [&](const std::string& command) {
        stop_controller(Controller::primary, SIGKILL);
        as_admin(command);
        start_controller(Controller::primary);
    };
    const JobId plain = wait_until_state_is_saved();
    restart_after("mkdir saved && mv ../state/job_state* saved");
    const JobId job = submit_lasting("--network=a -w n1");
    ASSERT_EQ(job, plain);
    ASSERT_BECOMES(output_of(job), "started\n");
    lock_comment(job, "theirs");
    as_admin("sdiag --reset");
    const Program step(command("nobody", formatted("exec srun --jobid={} touch ran", job)));
    ASSERT_TRUE(eventually([&] { return requests_served("REQUEST_JOB_INFO_SINGLE") > 2; }));

    // Or the node would register, and the controller would have it end the step.
    for (const pid_t slurmd : descendants_named("slurmd"))
        ::kill(slurmd, SIGSTOP);
    restart_after("cp -a saved/* ../state");
    ASSERT_BECOMES(scratch.read("log/n1"), HasSubstr("has forgotten this start of it"));
    EXPECT_FALSE(scratch.has("work/ran"));
}

TEST_F(Steps, GetTheLastGoodScriptAfterABadEditEvenOnANodeThatHasRunNone) {
    start({.fabric_flags = {"steps", "special"}});
    as_admin("sed -i 's/UNWANTED = false/EDITION = 2/' ../etc/switch.lua");
    EXPECT_EQ(as_owner("srun --network=a -w n1 printenv EDITION").out, "2\n");
    as_admin("echo 'function (' >> ../etc/switch.lua");
    const JobId job =
        submit("--network=a -N2 -w n[1-2]", "echo $SECRET; unset EDITION SECRET; srun sh -c 'echo "
                                            "$SLURMD_NODENAME $SECRET $EDITION' | sort");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(output_of(job), formatted("{0}\nn1 {0} 2\nn2 {0}\n", secret_of(job)));
    EXPECT_THAT(scratch.read("log/n2"), HasSubstr("the last good script keeps serving"));
}

TEST_F(Steps, OnConfiglessNodesFindTheirFilesInEtcSluarun) {
    start({.fabric_flags = {"steps"}, .configless = true});
    const JobId job = submit("--network=a -N2 -w n[1-2]", "srun -N1 printenv SECRET SLURM_CONF");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_THAT(output_of(job), AllOf(StartsWith(secret_of(job)), HasSubstr("conf-cache")));
}

} // namespace
} // namespace sluarun::test
