// Jobs on a real cluster: their setups, their steps, and what their owners can and cannot do.
#include "tests/slurm/cluster.hpp"

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;
using ::testing::StartsWith;

using Jobs = Cluster;
using Steps = Cluster;

constexpr const char* whole_step = "preinit(1) init(2) postfini(3)";

std::string secret_of(JobId job, int restarts = 0) {
    return formatted("s3cret-{}-{}", job, restarts);
}

TEST_F(Jobs, OfEveryKindGetExactlyTheirCallsWithNoSettingsFile) {
    start({.fabric_flags = {"steps"}, .settings = ""});
    const std::string show = "sh -c 'echo $SECRET $PARTITION $UNWANTED'";
    const JobId batch = submit("--network=a -N2 -w n[1-2] -J report", "srun " + show + "; exit 7");
    const JobId plain = submit("-w n3", "srun " + show);
    const JobId declined = submit("--network=decline -w n3", "srun " + show);
    submit("--network=a -J array --array=1-3", "srun " + show);
    const JobId leader = submit("--network=a -w n1 : --network=b -w n2",
                                "srun --het-group=0 " + show + "; srun --het-group=1 " + show);
    const Finished srun = as_owner("UNWANTED=1 srun --network=a -J srun -w n3 " + show);
    const Finished salloc = as_owner("salloc --network=a -J salloc -w n3 srun " + show);
    ASSERT_TRUE(comes_to_rest());

    const auto line = [](JobId job) { return secret_of(job) + " main\n"; };
    EXPECT_EQ(output_of(batch), line(batch) + line(batch));
    EXPECT_EQ(srun.out, line(job_named("srun"))) << srun.err;
    EXPECT_EQ(salloc.out, line(job_named("salloc"))) << salloc.err;
    EXPECT_EQ(output_of(leader), line(leader) + line(leader + 1));
    EXPECT_EQ(output_of(plain) + output_of(declined), "\n\n");

    std::vector managed{batch, leader, leader + 1, job_named("srun"), job_named("salloc")};
    std::istringstream tasks(as_admin("squeue -h -t all -o %A --name=array"));
    for (JobId task = 0; tasks >> task; managed.push_back(task))
        EXPECT_EQ(output_of(task), line(task));
    EXPECT_EQ(managed.size(), 8);
    for (const JobId job : managed)
        EXPECT_EQ(calls_for(job), "setup teardown") << job;
    EXPECT_EQ(calls_for(plain), "");
    EXPECT_EQ(calls_for(declined), "setup");
    EXPECT_EQ(state_of(declined), "COMPLETED");

    EXPECT_EQ(step_calls_for(batch, "n1"), whole_step);
    EXPECT_EQ(step_calls_for(batch, "n2"), whole_step);
    EXPECT_EQ(step_calls_for(plain, "n3") + step_calls_for(declined, "n3"), "");
    EXPECT_EQ(scratch.read(formatted("fabric/seen.{}", batch)), formatted("n[1-2] a {}\n", 7 << 8));
    EXPECT_THAT(controller_log(), ContainsRegex("sluarun: [^\n]*report asks for testbed on n.1-2"));
    EXPECT_TRUE(scratch.has("state/sluarun/sluarun.sock"));
}

TEST_F(Jobs, WhoseSetupFailsAreCancelledOrRequeued) {
    start({.fabric_flags = {"steps"}, .settings = "timeout = 6\n"});
    const struct {
        std::string network, calls, logged;
    } cases[] = {
        {"setup=fail", "setup", "returned -1"},
        {"setup=raise", "setup", "the fabric said no"},
        {"setup=hang", "setup teardown(nil)", "timed out"},
        {"setup=crash", "setup teardown(nil)", "exit"},
        {"unpackable", "setup teardown(nil)", "jobinfo"},
        {"huge", "setup teardown", "limit of 64 KiB"},
    };
    for (const auto& row : cases)
        submit(formatted("--no-requeue --network={0} -J {0}", row.network), "echo ran");
    const JobId requeued = submit("--network=setup=fail_once", "echo $SLURM_RESTART_COUNT");
    const JobId leader = submit("--no-requeue --network=a : --network=setup=fail", "echo ran");
    const Finished srun = as_owner("srun --network=setup=fail -J srun echo ran");
    ASSERT_TRUE(comes_to_rest());

    for (const auto& row : cases) {
        SCOPED_TRACE(row.network);
        const JobId job = job_named(row.network);
        EXPECT_EQ(state_of(job), "CANCELLED");
        EXPECT_EQ(output_of(job), "");
        EXPECT_EQ(calls_for(job), row.calls);
        EXPECT_THAT(controller_log(), ContainsRegex(formatted("setup failed for JobId={}: [^\n]*{}",
                                                              job, row.logged)));
    }
    EXPECT_EQ(state_of(leader), "CANCELLED");
    EXPECT_EQ(output_of(leader), "");
    EXPECT_NE(srun.status, 0);
    EXPECT_EQ(srun.out, "");
    EXPECT_EQ(state_of(job_named("srun")), "CANCELLED");
    EXPECT_EQ(state_of(requeued), "COMPLETED");
    EXPECT_EQ(output_of(requeued), "1\n");
    EXPECT_EQ(calls_for(requeued), "setup setup teardown");
}

TEST_F(Jobs, ThatEndDuringSetupHoldTheirNodesUntilItIsUndone) {
    start({.fabric_flags = {"steps"}, .settings = "timeout = 120\n"});
    const JobId cancelled = submit("--network=setup=gate -w n1", "echo ran");
    const JobId requeued = submit("--network=setup=gate -w n2", "srun printenv SECRET");
    const JobId doomed = submit("--network=setup=gate_then_crash -w n3", "echo ran");
    for (const JobId job : {cancelled, requeued, doomed}) {
        ASSERT_BECOMES(calls_for(job), "setup");
        EXPECT_EQ(state_of(job), "CONFIGURING");
    }
    as_owner(formatted("scancel {} {}; scontrol requeue {}", cancelled, doomed, requeued));
    for (const std::string name : {"n1", "n2", "n3"})
        EXPECT_THAT(node(name), StartsWith("drained: sluarun hold: "));
    for (const JobId job : {cancelled, requeued, doomed}) {
        EXPECT_EQ(calls_for(job), "setup");
        open_gate(job);
    }
    ASSERT_TRUE(comes_to_rest());

    EXPECT_EQ(state_of(cancelled), "CANCELLED");
    EXPECT_EQ(calls_for(cancelled), "setup teardown");
    EXPECT_EQ(state_of(doomed), "CANCELLED");
    EXPECT_EQ(calls_for(doomed), "setup teardown(nil)");
    EXPECT_EQ(output_of(cancelled) + output_of(doomed), "");
    EXPECT_EQ(state_of(requeued), "COMPLETED");
    EXPECT_EQ(calls_for(requeued), "setup teardown setup teardown");
    EXPECT_EQ(output_of(requeued), secret_of(requeued, 1) + "\n");
}

TEST_F(Jobs, ThatAreSuspendedDuringSetupStillGetTheirJobinfo) {
    start({.fabric_flags = {"steps"}});
    const JobId job = submit("--network=setup=gate -w n1");
    ASSERT_BECOMES(calls_for(job), "setup");
    as_admin(formatted("scontrol suspend {}", job));
    open_gate(job);
    ASSERT_BECOMES(field_of(job, "admin_comment"), StartsWith("[sluarun:"));
    as_admin(formatted("scontrol resume {}", job));
    EXPECT_EQ(as_owner(formatted("srun --jobid={} printenv SECRET", job)).out,
              secret_of(job) + "\n");
    as_owner(formatted("scancel {}", job));
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(job), "setup teardown");
}

TEST_F(Jobs, ThatAreRequeuedWhileRunningGetANewRunAndNeverTheOldJobinfo) {
    start({.fabric_flags = {"steps"}});
    const std::string script =
        "srun printenv SECRET; echo step $?; until [ -e end.$SLURM_JOB_ID ]; do sleep 0.2; done";
    const JobId job = submit("--network=a -N2 -w n[1-2]", script);
    const JobId unmanaged = submit("--network=a -w n3", script);
    ASSERT_BECOMES(output_of(job), HasSubstr("step 0"));
    ASSERT_BECOMES(output_of(unmanaged), HasSubstr("step 0"));
    const std::string first_comment = field_of(job, "admin_comment");

    as_admin(formatted("scontrol requeuehold {},{}", job, unmanaged));
    ASSERT_BECOMES(state_of(unmanaged), "PENDING");
    as_admin(formatted("clear_network {0} && scontrol release {0},{1}", unmanaged, job));
    const std::string second = secret_of(job, 1) + "\n";
    ASSERT_BECOMES(output_of(job), HasSubstr(second + second + "step 0"));
    ASSERT_BECOMES(output_of(unmanaged), HasSubstr("step 1"));
    EXPECT_EQ(field_of(unmanaged, "admin_comment"), "");
    EXPECT_EQ(calls_for(job), "setup teardown setup");
    EXPECT_EQ(calls_for(unmanaged), "setup teardown");

    as_admin(formatted("scontrol update job={0} admincomment='{1}' && rm ../spool/n2/sluarun.*.{0}",
                       job, first_comment));
    const Finished stale = as_owner(formatted("srun --jobid={} -N1 -w n2 echo ran", job));
    EXPECT_NE(stale.status, 0);
    EXPECT_EQ(stale.out, "");
    EXPECT_THAT(stale.err, HasSubstr("stale or forged"));
    end_job(job);
    end_job(unmanaged);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(job), "setup teardown setup teardown");
}

TEST_F(Jobs, KeepTheirJobinfoFromOtherUsersAndTheirTeardownFromTheirOwner) {
    start({.fabric_flags = {"steps"}});
    const JobId job = submit_lasting("--hold --network=a -N2 -w n[1-2]");
    const JobId other = submit_lasting("--network=a -N2 -w n[2-3]");
    as_admin(
        formatted("scontrol update job={0} admincomment='site text' && scontrol release {0}", job));
    ASSERT_BECOMES(output_of(job) + output_of(other), "started\nstarted\n");

    const std::string comment = field_of(job, "admin_comment");
    EXPECT_THAT(comment, MatchesRegex("site text \\[sluarun:[A-Za-z0-9+/=]+\\]"));
    const std::string sealed = comment.substr(19, comment.size() - 20);
    const Finished snooping = as(
        "daemon",
        formatted("scontrol show job; echo {} | base64 -d; sluarun status; cat ../etc/sluarun.key; "
                  "grep -ras s3cret ../state ../spool ../log",
                  sealed));
    EXPECT_THAT(snooping.out, AllOf(HasSubstr(sealed), Not(HasSubstr("s3cret"))));
    EXPECT_THAT(as("slurm", "sluarun status --json").out, HasSubstr(secret_of(job)));

    EXPECT_NE(as_owner(formatted("scontrol update job={} admincomment=mine", job)).status, 0);
    EXPECT_NE(as_owner(formatted("sluarun forget {}", job)).status, 0);
    EXPECT_EQ(as_owner(formatted("SECRET=mine srun --jobid={} -N1 -w n2 printenv SECRET", job)).out,
              secret_of(job) + "\n");

    // Even root cannot pass off one job's jobinfo as another's.
    as_admin(formatted("scontrol update job={} admincomment='{}'", other, comment));
    const Finished forged = as_owner(formatted("srun --jobid={} -N1 -w n3 echo ran", other));
    EXPECT_NE(forged.status, 0);
    EXPECT_EQ(forged.out, "");

    ASSERT_EQ(as_owner(formatted("clear_network {}", job)).status, 0);
    ASSERT_THAT(as_admin(formatted("scontrol show job {}", job)), Not(HasSubstr("Network=a")));
    end_job(job);
    end_job(other);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(job), "setup teardown");
    EXPECT_EQ(scratch.read(formatted("fabric/seen.{}", job)), "n[1-2] a 0\n");
    EXPECT_THAT(as_admin("cat ../log/*"), Not(HasSubstr("s3cret")));
}

TEST_F(Jobs, NeedAGoodKeyOnlyIfTheScriptHasStepFunctions) {
    start({});
    as_admin("mv ../etc/sluarun.key ../etc/spare.key");
    const JobId keyless = submit("--network=a", "srun true");
    ASSERT_BECOMES(state_of(keyless), "COMPLETED");
    EXPECT_EQ(field_of(keyless, "admin_comment"), "(null)");

    set_flag("steps");
    for (const auto& [change, logged] :
         {std::pair("echo '-- edited' >> switch.lua", "No such file"),
          std::pair("cp -p spare.key sluarun.key && chmod 644 sluarun.key", "open to other")}) {
        as_admin(formatted("cd ../etc && {}", change));
        const JobId job = submit("--no-requeue --network=a");
        ASSERT_BECOMES(state_of(job), "CANCELLED");
        EXPECT_EQ(calls_for(job), "setup teardown");
        EXPECT_THAT(controller_log(),
                    ContainsRegex(formatted("JobId={}: the key-file [^\n]*{}", job, logged)));
    }
    ASSERT_TRUE(comes_to_rest());
}

TEST_F(Jobs, InAnArrayOfFiveHundredLeaveNothingWhileAHungScriptDelaysNobody) {
    start({.settings = "timeout = 280\n"});
    const JobId hung = submit("--network=setup=gate");
    ASSERT_BECOMES(calls_for(hung), "setup");
    submit("--network=a -J array --array=1-500 -o /dev/null");
    const auto unfinished = [&] { return as_admin("timeout 20 squeue -h -o '%j %T'"); };
    ASSERT_BECOMES(unfinished(), "sbatch CONFIGURING\n", 8 * patience);
    EXPECT_EQ(fabric_entries(), 1);
    open_gate(hung);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(as_admin("squeue -h -t completed --name=array | wc -l"), "500\n");
    EXPECT_EQ(as_admin("cat ../fabric/events/* | paste - - | uniq -c | xargs"),
              "501 setup teardown\n");
}

TEST_F(Steps, FailOrDrainAsTheirFunctionsSay) {
    start({.fabric_flags = {"steps"}, .settings = "timeout = 6\n"});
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

} // namespace
} // namespace sluarun::test
