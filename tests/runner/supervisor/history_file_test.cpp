#include "runner/supervisor/switch/history/history_file.hpp"
#include "tests/support/scratch.hpp"

#include <gmock/gmock.h>

namespace sluarun::test {
namespace {

using ::testing::ElementsAre;

class HistoryFiles : public ::testing::Test {
protected:
    static HistoryEntry entry(std::uint32_t job_id, const std::string& nodes,
                              std::int64_t ended = 1) {
        return {
            {.summary = {.sluid = Sluid{(1ULL << 63) + job_id}, .job_id = job_id, .nodes = nodes},
             .ended = ended},
            *pack_jobinfo_frame(Value(std::string(500, 'x')))};
    }

    std::vector<std::uint32_t> jobs(const RunFilter& filter = {}, std::int64_t kept_since = 0) {
        std::vector<std::uint32_t> found;
        request::GetHistory request{.runs = filter, .most = 2};
        do {
            const HistoryPage page = *file.find(request, kept_since);
            for (const ClosedRun& run : page.runs)
                found.push_back(run.summary.job_id);
            request.page = page.next_page;
        } while (request.page != 0);
        return found;
    }

    Scratch scratch;
    HistoryFile file{scratch.path("history.db"), mebibyte};
};

TEST_F(HistoryFiles, FindsRunsByJobSluidAndNodeNewestFirstAndEachOnce) {
    ASSERT_TRUE(file.add(
        std::vector{entry(1, "n[1-3]"), entry(2, "n12"), entry(3, "n2"), entry(3, "n2")}, 0));
    EXPECT_THAT(jobs(), ElementsAre(3, 2, 1));
    EXPECT_THAT(jobs({.job_id = 2}), ElementsAre(2));
    EXPECT_THAT(jobs({.sluid = entry(1, "").run.summary.sluid}), ElementsAre(1));
    EXPECT_THAT(jobs({.node = "n2"}), ElementsAre(3, 1));
    EXPECT_THAT(jobs({.job_id = 0}), ElementsAre());
}

TEST_F(HistoryFiles, OldRunsAreHiddenAtOnceAndDroppedAtTheNextWrite) {
    constexpr std::int64_t day = 86'400'000;
    ASSERT_TRUE(file.add(std::vector{entry(1, "n1", day), entry(2, "n1", 3 * day)}, 0));
    EXPECT_THAT(jobs({}, 2 * day), ElementsAre(2));
    ASSERT_TRUE(file.add(std::vector{entry(3, "n1", 4 * day)}, 2 * day));
    EXPECT_THAT(jobs(), ElementsAre(3, 2));
}

TEST_F(HistoryFiles, TheOldestRunsMakeRoomAtTheCap) {
    for (std::uint32_t job = 1; job <= 6000; ++job)
        ASSERT_TRUE(file.add(std::vector{entry(job, "n1")}, 0));
    const std::vector<std::uint32_t> kept = jobs();
    EXPECT_EQ(kept.front(), 6000);
    EXPECT_EQ(kept.back(), 6001 - kept.size());
    EXPECT_GT(kept.size(), 1000);
    EXPECT_LT(std::filesystem::file_size(scratch.path("history.db")), mebibyte * 11 / 10);
}

TEST_F(HistoryFiles, ADamagedFileIsNamedAndLeftAloneUntilItIsMovedAway) {
    scratch.write("history.db", std::string(5000, '?'));
    EXPECT_THAT(file.add(std::vector{entry(1, "n1")}, 0).error().message,
                ::testing::HasSubstr("history.db* away"));
    EXPECT_EQ(scratch.read("history.db"), std::string(5000, '?'));
    std::filesystem::remove(scratch.path("history.db"));
    EXPECT_TRUE(file.add(std::vector{entry(1, "n1")}, 0));
}

} // namespace
} // namespace sluarun::test
