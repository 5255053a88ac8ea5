#include "client/slurm/node/step_cgroup.hpp"

#include <gtest/gtest.h>

namespace sluarun::slurm {
namespace {

TEST(StepCgroup, IsLeftForTheScopesSystemLeafInVersionTwo) {
    const auto cgroup = StepCgroup::of("0::/a.scope/job_1/step_0/slurm\n");
    EXPECT_EQ(cgroup.value().inside, "/sys/fs/cgroup/a.scope/job_1/step_0/slurm");
    EXPECT_EQ(cgroup.value().outside, "/sys/fs/cgroup/a.scope/system");
}

TEST(StepCgroup, NeedNotBeLeftInVersionOne) {
    EXPECT_FALSE(StepCgroup::of("7:memory:/slurm/uid_5/job_1/step_0\n0::/slurmd.service\n"));
}

} // namespace
} // namespace sluarun::slurm
