#include "client/slurm/node/job_cache.hpp"
#include "tests/support/scratch.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

namespace sluarun::slurm {
namespace {

namespace fs = std::filesystem;

class Cache : public ::testing::Test {
protected:
    JobRecord get(const std::string& tag = "") {
        return *cache.get(5, tag, [&] {
            JobRecord fetched;
            fetched.set("start_time", ++fetches);
            return fetched;
        });
    }

    void age(const std::string& name) const {
        fs::last_write_time(scratch.path(name),
                            fs::file_time_type::clock::now() - std::chrono::hours(1));
    }

    test::Scratch scratch;
    JobCache cache{scratch.folder(), "n1"};
    std::atomic<int> fetches = 0;
};

TEST_F(Cache, FetchesOnceForStepsWithTheBatchStepsTag) {
    const std::string tag = tag_of(get());
    std::vector<std::thread> steps;
    while (steps.size() < 16)
        steps.emplace_back([&] { EXPECT_EQ(tag_of(get(tag)), tag); });
    for (std::thread& step : steps)
        step.join();
    EXPECT_EQ(fetches, 1);
}

TEST_F(Cache, FetchesAgainForAnotherTagOrNoneAndForAnOldOrDamagedCopy) {
    EXPECT_FALSE(cache.get(5, "", [] { return Error{"no answer"}; }));
    const std::string first = tag_of(get());
    EXPECT_EQ(get().integer("start_time"), 2);
    std::string tag = tag_of(get(first));
    EXPECT_EQ(fetches, 3);
    age("sluarun.n1.5");
    tag = tag_of(get(tag));
    EXPECT_EQ(fetches, 4);
    fs::resize_file(scratch.path("sluarun.n1.5"), 9);
    get(tag);
    EXPECT_EQ(fetches, 5);
}

TEST_F(Cache, RemovesTheJobsCopyAndOldOnesButNoOtherFile) {
    for (const std::string name : {"cred_state", "sluarun.n10.6", "sluarun.n1.6", "sluarun.n1.7"})
        scratch.write(name, "");
    for (const std::string name : {"cred_state", "sluarun.n10.6", "sluarun.n1.6"})
        age(name);
    get();
    cache.remove(5);
    EXPECT_FALSE(scratch.has("sluarun.n1.5") || scratch.has("sluarun.n1.6"));
    EXPECT_TRUE(scratch.has("sluarun.n1.7"));
    cache.remove_all();
    EXPECT_FALSE(scratch.has("sluarun.n1.7"));
    EXPECT_TRUE(scratch.has("cred_state") && scratch.has("sluarun.n10.6"));
}

} // namespace
} // namespace sluarun::slurm
