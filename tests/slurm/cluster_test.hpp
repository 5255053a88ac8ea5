// The fixture of the tests on a real cluster, and what they expect to see there.
#pragma once

#include "tests/slurm/cluster.hpp"
#include "tests/support/process_test.hpp"

#include <iostream>

#define ASSERT_BECOMES(expression, ...)                                                            \
    ASSERT_TRUE(becomes([&] { return expression; }, __VA_ARGS__))

namespace sluarun::test {

class ClusterTest : public ProcessTest, public Cluster {
protected:
    ClusterTest() : Cluster(scratch) {}

    void SetUp() override {
        const Result<> isolated = isolate();
        if (isolated)
            return;
        if (std::getenv("CI"))
            FAIL() << "CI may not skip this test, but " << isolated.error().message;
        GTEST_SKIP() << isolated.error().message;
    }

    void TearDown() override {
        if (HasFailure())
            std::cerr << diagnosis();
    }
};

inline constexpr const char* whole_step = "preinit(1) init(2) postfini(3)";

inline std::string secret_of(JobId job, int restarts = 0) {
    return formatted("s3cret-{}-{}", job, restarts);
}

/// A job's script that prints the ids of the jobs that are set up as it runs.
inline constexpr const char* show_fabric = "echo on the fabric: $(cat ../fabric/entries/* 2>&-)";

inline std::string failed_for(JobId job) {
    return formatted("drained: sluarun failed: teardown of JobId={}: ", job);
}

} // namespace sluarun::test
