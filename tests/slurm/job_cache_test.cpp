#include "client/slurm/job_cache.hpp"
#include "tests/support/scratch.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

namespace sluarun::slurm {
namespace {

namespace fs = std::filesystem;

class Cache : public ::testing::Test {
protected:
    Cache() { fs::create_directory(scratch.path("host-n1")); }

    std::int64_t get(std::int64_t least_restart_count = 0) {
        const auto job = cache.get(least_restart_count, [&] {
            JobRecord fetched;
            fetched.set("restart_cnt", fetches++);
            return fetched;
        });
        return job->integer("restart_cnt");
    }

    test::Scratch scratch;
    JobCache cache{scratch.path("%h-%n"), "n1", "host", 5};
    std::atomic<int> fetches = 0;
};

TEST_F(Cache, FetchesOnceForStepsThatStartTogether) {
    std::vector<std::thread> steps;
    while (steps.size() < 16)
        steps.emplace_back([&] { EXPECT_EQ(get(), 0); });
    for (std::thread& step : steps)
        step.join();
    EXPECT_EQ(fetches, 1);
}

TEST_F(Cache, FetchesAgainForALaterRunADamagedCopyOrAFailure) {
    EXPECT_FALSE(cache.get(0, [] { return Error{"no answer"}; }));
    EXPECT_EQ(get(), 0);
    EXPECT_EQ(get(1), 1);
    fs::resize_file(scratch.path("host-n1/sluarun.n1.5"), 9);
    EXPECT_EQ(get(), 2);
    EXPECT_EQ(get(), 2);
}

TEST_F(Cache, RemovesItsOwnFilesOnly) {
    scratch.write("host-n1/cred_state", "");
    get();
    cache.remove();
    EXPECT_EQ(get(), 1);
    JobCache::remove_all(scratch.path("%h-%n"), "host");
    EXPECT_FALSE(scratch.has("host-n1/sluarun.n1.5"));
    EXPECT_TRUE(scratch.has("host-n1/cred_state"));
}

} // namespace
} // namespace sluarun::slurm
