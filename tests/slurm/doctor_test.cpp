// `sluarun doctor`, and what else keeps a real deployment in order.
#include "tests/slurm/cluster_test.hpp"

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

using Deployment = ClusterTest;

TEST_F(Deployment, DoctorIsQuietUntilSomethingIsBrokenAndThenNamesItWithItsMend) {
    start({.fabric_flags = {"steps"}});
    ASSERT_BECOMES(as("root", "sluarun doctor").out, HasSubstr("ok       supervisor"));
    for (const char* user : {"root", "slurm"})
        EXPECT_EQ(as(user, "sluarun doctor").status, 0) << as(user, "sluarun doctor").out;
    const Finished on_node = as("root", "unshare --uts sh -c 'hostname n1 && sluarun doctor'");
    EXPECT_EQ(on_node.status, 0);
    EXPECT_THAT(on_node.out, HasSubstr("a node, checked as root"));

    struct Fault {
        const char* command;
        const char* check;
        const char* mend;
    };
    const Fault faults[] = {
        {"sed -i /^PluginDir/d slurm.conf", "PluginDir", "set PluginDir=/"},
        {"sed -i /^PrEpPlugins/d slurm.conf", "PrEpPlugins", "set PrEpPlugins=script,sluarun"},
        {"sed -i 's/for Slurm [0-9][0-9]/for Slurm 19/' ../lib/prep_sluarun.so", "release",
         "built for Slurm 19."},
        {"rm plugstack.conf", "plugstack", "add 'required /"},
        {"sed -i s/required/optional/ plugstack.conf", "plugstack", "change that line"},
        {"chmod 600 switch.lua", "script", "let slurm read it"},
        {"chmod 666 switch.lua", "script", "owner and mode"},
        {"echo 'end' >>switch.lua", "script", "sluarun check"},
        {"chown root sluarun.key", "key", "chown slurm"},
        {"rm sluarun.key", "key", "/dev/urandom"},
        {"echo 'retries = many' >>sluarun.conf", "settings", "retries must be"},
        {"echo 'state-dir = ../lib/state' >>sluarun.conf", "state-dir", "install -d"},
        {"echo 'log-file = ../lib/log' >>sluarun.conf", "log-file", "give slurm"},
    };
    // On copies, which the running daemons do not read.
    for (const auto& [command, check, mend] : faults) {
        const Finished finished = as(
            "root",
            formatted(R"(cd .. && rm -rf copy && mkdir copy && cp -a etc lib copy && cd copy/etc &&
            sed -i "/^PluginDir/s|/lib$|/copy/lib|" slurm.conf && {} && SLURM_CONF=$PWD/slurm.conf sluarun doctor >../out
            status=$?; grep ^problem ../out | head -1; exit $status)",
                      command));
        EXPECT_EQ(finished.status, 1) << command << finished.err;
        EXPECT_THAT(finished.out,
                    AllOf(StartsWith(formatted("problem  {} ", check)), HasSubstr(mend)))
            << command;
    }
    EXPECT_EQ(as("root", "SLURM_CONF=nowhere sluarun doctor").status, 2);
}

TEST_F(Deployment, CheckSeesAMissingKeyBeforeAnyJobDoes) {
    start({.fabric_flags = {"steps"}});
    const auto check = [&] { return as("slurm", "sluarun status --check").out; };
    ASSERT_BECOMES(check(), StartsWith("SLUARUN OK"));
    as_admin("mv ../etc/sluarun.key ../etc/away");
    ASSERT_BECOMES(check(), AllOf(StartsWith("SLUARUN WARNING"), HasSubstr("key-file")));
    as_admin("mv ../etc/away ../etc/sluarun.key");
    ASSERT_BECOMES(check(), StartsWith("SLUARUN OK"));
}

TEST_F(Deployment, TheKeyIsChangedWhileAJobRunsItsSteps) {
    start({.fabric_flags = {"steps"}, .settings = "reconcile-interval = 1\n"});
    const JobId job =
        submit("--network=a", "until [ -e stop ]; do srun printenv SECRET || echo failed; done");
    const auto await_step = [&] {
        const std::size_t before = output_of(job).size();
        ASSERT_TRUE(eventually([&] { return output_of(job).size() > before; }, cluster_patience()));
    };
    await_step();
    as_admin("head -c 64 /dev/urandom | install -m 600 -o slurm /dev/stdin ../etc/sluarun.key.new");
    await_step();
    as_admin("cd ../etc && ln sluarun.key sluarun.key.old && mv sluarun.key.new sluarun.key");
    await_step();
    ASSERT_BECOMES(controller_log(), HasSubstr("put it back"));
    as_admin("rm ../etc/sluarun.key.old");
    await_step();
    await_step();
    as_owner("touch stop");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_THAT(output_of(job), AllOf(HasSubstr(secret_of(job)), Not(HasSubstr("failed"))));
}

TEST_F(Deployment, ReloadReachesThePluginsSupervisorEvenIfThereWasNoFile) {
    start({.settings = ""});
    ASSERT_BECOMES(as("slurm", "sluarun reload").out, HasSubstr("reopened the log"));
    scratch.write("etc/sluarun.conf", "timeout = 77\npartitions = main\n");
    EXPECT_THAT(as("slurm", "sluarun reload --json").out,
                HasSubstr(R"("changed":["timeout"],"need_restart":["partitions"])"));
    EXPECT_THAT(as("slurm", "sluarun status").out, HasSubstr("timeout=77"));
}

} // namespace
} // namespace sluarun::test
