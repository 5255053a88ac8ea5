#include "runner/supervisor/switch/journal/scratch_journal.hpp"

#include "protocol/base/limits.hpp"

#include <gmock/gmock.h>

#include <sys/mman.h>
#include <sys/stat.h>

namespace sluarun {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class ScratchJournals : public ::testing::Test {
protected:
    /// As the next supervisor finds them.
    std::vector<std::uint32_t> jobs() const {
        const JournalContent content = *ScratchJournal(Descriptor(::dup(file.get()))).load();
        std::vector<std::uint32_t> ids;
        ids.reserve(content.runs.size());
        for (const StoredRun& run : content.runs)
            ids.push_back(run.summary.job_id);
        return ids;
    }

    void put(std::uint32_t job, std::size_t bytes = 1) {
        const StoredRun run{.summary = {Sluid{job}, job}, .jobinfo_frame = std::string(bytes, 'x')};
        ASSERT_TRUE(journal.commit({{{Sluid{job}, run}}}));
    }

    void erase(std::uint32_t job) { ASSERT_TRUE(journal.commit({{{Sluid{job}, std::nullopt}}})); }

    std::size_t size() const {
        struct stat status{};
        ::fstat(file.get(), &status);
        return status.st_size;
    }

    const Descriptor file{::memfd_create("journal", 0)};
    ScratchJournal journal{Descriptor(::dup(file.get()))};
};

TEST_F(ScratchJournals, KeepRunsInTheOrderInWhichTheyBegan) {
    EXPECT_THAT(jobs(), IsEmpty());
    for (const std::uint32_t job : {3, 1, 2, 3})
        put(job);
    erase(1);
    EXPECT_THAT(jobs(), ElementsAre(3, 2));
}

TEST_F(ScratchJournals, IgnoreACommitThatAKillCutShort) {
    const auto tear = [this] {
        const auto end = static_cast<off_t>(std::max<std::size_t>(size(), 16));
        ASSERT_EQ(::pwrite(file.get(), "\0\0\0\1\xff", 5, end), 5);
    };
    tear();
    EXPECT_THAT(jobs(), IsEmpty());
    put(1);
    tear();
    EXPECT_THAT(jobs(), ElementsAre(1));
    put(2);
    EXPECT_THAT(jobs(), ElementsAre(1, 2));
}

TEST_F(ScratchJournals, StaySmallHoweverManyRunsHaveClosed) {
    put(1);
    ASSERT_TRUE(journal.commit({.scripts = {{"good", {"path", "text"}}}}));
    for (std::uint32_t job = 2; job < 1000; ++job) {
        put(job, 64 * kibibyte);
        ASSERT_THAT(jobs(), ElementsAre(1, job));
        erase(job);
        ASSERT_LT(size(), 512 * kibibyte);
    }
    EXPECT_EQ(journal.load()->scripts.at("good").text, "text");
}

} // namespace
} // namespace sluarun
