// What a real slurmdbd records of our doings.
#include "tests/slurm/cluster_test.hpp"

namespace sluarun::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class Accounting : public ClusterTest {
protected:
    void SetUp() override {
        ClusterTest::SetUp();
        if (!IsSkipped() && as("root", "type slurmdbd && type mariadbd").status != 0)
            GTEST_SKIP() << "it needs slurmdbd and MariaDB";
    }

    /// Down time is computed from these.
    std::string node_events() const {
        return as_admin(
            "sacctmgr -nP show event event=node start=2020-01-01 format=nodename,reason");
    }

    std::string recorded(JobId job, const std::string& field) const {
        return as_admin(formatted("sacct -nPX -j {} -o {}", job, field));
    }
};

TEST_F(Accounting, HasNoNodeEventForABlockingTeardownButOneForAFailure) {
    start({.fabric_flags = {"block"}, .has_accounting = true});
    const JobId job = submit("--network=teardown=gate -N2 -w n[1-2]");
    ASSERT_BECOMES(calls_for(job), "setup teardown");
    const JobId next = submit("-N2 -w n[1-2]");
    ASSERT_BECOMES(state_of(next), "CONFIGURING");
    open_gate(job);
    ASSERT_BECOMES(recorded(next, "state"), "COMPLETED\n");

    // Events are stored in order, so any of the hold's would be there before this one.
    const JobId failing = submit("--network=teardown=fail -w n3");
    ASSERT_BECOMES(node_events(),
                   formatted("n3|sluarun failed: teardown of JobId={}: returned -1\n", failing));
}

TEST_F(Accounting, KeepsTheSitesTextBesideAJobinfoOfTheLargestSize) {
    start({.fabric_flags = {"steps"},
           .settings = "timeout = 120\nreconcile-interval = 1\n",
           .has_accounting = true});
    const JobId job = submit_lasting("--network=large -w n1");
    ASSERT_BECOMES(output_of(job), "started\n");
    const std::string text(1000, 't');
    as_admin(formatted("scontrol update job={} admincomment+={}", job, text));
    ASSERT_BECOMES(field_of(job, "admin_comment"), HasSubstr(text + " [sluarun:"));
    end_job(job);
    ASSERT_BECOMES(recorded(job, "state,admincomment"), StartsWith("COMPLETED|"));
    EXPECT_THAT(recorded(job, "admincomment"), HasSubstr(text));
}

} // namespace
} // namespace sluarun::test
