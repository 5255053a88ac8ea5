// Jobs on a real cluster: their setups, and what their owners can and cannot do.
#include "tests/slurm/cluster_test.hpp"

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;
using ::testing::StartsWith;

using Jobs = ClusterTest;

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
        {"setup=raise", "setup teardown(nil)", "the fabric said no"},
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
    const JobId next = submit("-N2 -w n[1,3]", show_fabric);
    ASSERT_BECOMES(state_of(next), "CONFIGURING");
    for (const JobId job : {cancelled, doomed}) {
        EXPECT_EQ(calls_for(job), "setup");
        open_gate(job);
    }
    ASSERT_BECOMES(output_of(next), formatted("on the fabric: {}\n", requeued));
    open_gate(requeued);
    skip_requeue_delay(requeued);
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
    start({.fabric_flags = {"steps"}, .settings = "timeout = 120\nreconcile-interval = 1\n"});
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

    as_admin(formatted("scontrol update job={} admincomment='{}'", job, first_comment));
    EXPECT_EQ(as_owner(formatted("srun --jobid={} -N1 -w n2 printenv SECRET", job)).out, second);
    end_job(job);
    end_job(unmanaged);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(job), "setup teardown setup teardown");
}

TEST_F(Jobs, KeepTheirJobinfoFromOtherUsersAndTheirTeardownFromTheirOwner) {
    start({.fabric_flags = {"steps"}, .settings = "timeout = 120\nreconcile-interval = 1\n"});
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
    EXPECT_EQ(as_owner(formatted("srun --jobid={} -N1 -w n3 printenv SECRET", other)).out,
              secret_of(other) + "\n");

    ASSERT_EQ(as_owner(formatted("clear_network {}", job)).status, 0);
    ASSERT_THAT(as_admin(formatted("scontrol show job {}", job)), Not(HasSubstr("Network=a")));
    end_job(job);
    end_job(other);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(calls_for(job), "setup teardown");
    EXPECT_EQ(scratch.read(formatted("fabric/seen.{}", job)), "n[1-2] a 0\n");
    EXPECT_THAT(as_admin("cat ../log/*"), Not(HasSubstr("s3cret")));
}

TEST_F(Jobs, ThatShrinkAreTornDownOnAllTheNodesOfTheirSetup) {
    start({.fabric_flags = {"steps", "block"}});
    const JobId job = submit("--network=teardown=fail -N2 -w n[1-2]",
                             "srun true && scontrol update job=$SLURM_JOB_ID nodelist=n1");
    ASSERT_BECOMES(state_of(job), "COMPLETED");
    EXPECT_THAT(scratch.read(formatted("fabric/seen.{}", job)), StartsWith("n[1-2] "));
    EXPECT_THAT(node("n2"), StartsWith(failed_for(job)));
    as_admin(formatted("sluarun forget {} && rm ../fabric/entries/*", job));
    ASSERT_TRUE(comes_to_rest());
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

TEST_F(Jobs, WhoseUpdateASitesPluginRefusesFailAtOnceAndDelayNobody) {
    scratch.write("job_submit.lua", R"(function slurm_job_submit() return slurm.SUCCESS end
        function slurm_job_modify(_, job)
            return ({refused = slurm.ERROR, busy = 11})[job.name] or slurm.SUCCESS
        end)");
    start({.fabric_flags = {"steps"},
           .slurm_conf = "JobSubmitPlugins=lua",
           .before_daemons = "cp ../job_submit.lua ../etc"});
    // EAGAIN also comes from a controller that is merely busy, so it is asked again.
    const JobId busy = submit("--network=a -J busy --array=1-8");
    ASSERT_BECOMES(as_admin("squeue -h -t configuring | wc -l"), "8\n");
    const JobId refused = submit("--no-requeue --network=a -J refused");
    ASSERT_BECOMES(state_of(refused), "CANCELLED");
    EXPECT_THAT(controller_log(), ContainsRegex(formatted("JobId={}: [^\n]*job_submit", refused)));
    EXPECT_EQ(as_owner("srun true").status, 0);
    EXPECT_EQ(as_owner("srun --network=a true").status, 0);
    EXPECT_EQ(as_admin("squeue -h -t configuring | wc -l"), "8\n");
    as_admin(formatted("scancel {}", busy));
    ASSERT_TRUE(comes_to_rest());
}

TEST_F(Jobs, AllGetASetupIfTheSiteSaysSo) {
    start({.fabric_flags = {"steps"}, .settings = "timeout = 120\njobs = all\n"});
    const JobId job = submit("-w n1", "srun printenv SECRET");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(output_of(job), secret_of(job) + "\n");
    EXPECT_EQ(calls_for(job), "setup teardown");
    EXPECT_EQ(scratch.read(formatted("fabric/seen.{}", job)), "n1 nil 0\n");
}

TEST_F(Jobs, AreManagedByThePartitionThatTheyStartIn) {
    start({.fabric_flags = {"steps"},
           .settings = "timeout = 120\npartitions = fabric, fabrik\n",
           .slurm_conf = "PartitionName=fabric Nodes=n1\nPartitionName=other Nodes=n2"});
    const std::string show = "srun sh -c 'echo $SLURMD_NODENAME $PARTITION $SECRET'";
    const JobId inside = submit("--network=a -p other,fabric -x n2", show);
    const JobId outside = submit("--network=a -p fabric,other -x n1", show);
    const JobId plain = submit("-p fabric", show);
    ASSERT_TRUE(comes_to_rest());
    EXPECT_EQ(output_of(inside), formatted("n1 fabric {}\n", secret_of(inside)));
    EXPECT_EQ(output_of(outside) + output_of(plain), "n2\nn1\n");
    EXPECT_EQ(calls_for(inside), "setup teardown");
    EXPECT_EQ(calls_for(outside) + calls_for(plain), "");
    EXPECT_THAT(controller_log(), HasSubstr("names 'fabrik', but Slurm has no such partition"));
}

TEST_F(Jobs, OutsideThePartitionsCostTheControllerNoRequest) {
    start({.settings = "partitions = fabric\n",
           .slurm_conf = "PartitionName=fabric Nodes=n1",
           .spank = ""});
    const auto requests_for = [&](const std::string& partition) {
        as_admin("sdiag --reset");
        const JobId job = submit("--network=a -p " + partition);
        EXPECT_TRUE(becomes([&] { return state_of(job); }, "COMPLETED"));
        return requests_served("REQUEST_JOB_INFO_SINGLE") + requests_served("REQUEST_UPDATE_JOB");
    };
    EXPECT_EQ(requests_for("fabric"), 2);
    EXPECT_EQ(requests_for("main"), 0);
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

} // namespace
} // namespace sluarun::test
