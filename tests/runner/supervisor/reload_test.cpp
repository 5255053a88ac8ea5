// An edit counts from the next call, unless it is a bad one.
#include "tests/support/host_test.hpp"

#include <gmock/gmock.h>

#include <fstream>

namespace sluarun::test {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Reload : public HostTest {
protected:
    static std::string setup_returning(int version) {
        return "function slurm_switch_job_start() return 0, " + std::to_string(version) + " end ";
    }

    static std::string teardown_noting(int version) {
        return "function slurm_switch_job_complete(_, jobinfo) note(" + std::to_string(version) +
               ", jobinfo) return 0 end ";
    }

    Jobinfo next_setup() { return start(make_job(++job_)).get().jobinfo; }

private:
    std::uint32_t job_ = 0;
};

TEST_F(Reload, WithoutAJournalTheLastGoodScriptCanBeKeptInAFile) {
    options.last_good_script = scratch.path("kept.lua");
    open("function (");
    EXPECT_THAT(client->serving_script().error().message, HasSubstr("not usable"));
    EXPECT_FALSE(scratch.has("kept.lua"));
    for (const int version : {1, 2}) {
        open(setup_returning(version));
        EXPECT_EQ(next_setup(), version);
        open("function (");
        EXPECT_EQ(next_setup(), version);
    }
    fs::remove(options.settings.script);
    open();
    EXPECT_TRUE(client->serving_script()->defines("slurm_switch_job_start"));
    scratch.write("kept.lua", "function (");
    open();
    EXPECT_FALSE(client->serving_script());
}

TEST_F(Reload, SeesEveryEditInPlaceWhateverItsModificationTime) {
    open(setup_returning(0));
    for (int version = 1; version < 10; ++version) {
        std::ofstream(options.settings.script) << setup_returning(version);
        if (version % 2 == 0)
            fs::last_write_time(options.settings.script,
                                std::chrono::file_clock::from_sys(std::chrono::sys_seconds()));
        EXPECT_EQ(next_setup(), Value(version));
    }
}

TEST_F(Reload, KeepsTheLastGoodScriptThroughEachKindOfBadEdit) {
    open(setup_returning(1));
    ASSERT_EQ(next_setup(), Value(1));
    for (const char* bad : {"x = = 1", "error('no')", "", "return 1", "os.exit(0)"}) {
        write_script(bad);
        EXPECT_EQ(next_setup(), Value(1)) << bad;
        EXPECT_NE(client->status()->script_problem, "") << bad;
    }
    EXPECT_TRUE(logged("the last good script keeps serving"));
    fs::remove(options.settings.script);
    EXPECT_EQ(next_setup(), Value(1));
    write_script(setup_returning(2));
    EXPECT_EQ(next_setup(), Value(2));
    EXPECT_EQ(client->status()->script_problem, "");
}

TEST_F(Reload, GivesAnEditThatFailedForAPassingReasonAnotherChance) {
    open(setup_returning(1));
    ASSERT_EQ(next_setup(), Value(1));
    write_script("assert(exists('token')) " + setup_returning(2));
    EXPECT_EQ(next_setup(), Value(1));
    scratch.write("token", "");
    EXPECT_TRUE(eventually([&] { return client->status()->script_problem.empty(); }));
    EXPECT_EQ(next_setup(), Value(2));
}

TEST_F(Reload, AHalfSavedFileDoesNotCostEarlierRunsTheirTeardownEvenAfterARestart) {
    options.settings.state_dir = scratch.path("state");
    open(setup_returning(1) + teardown_noting(1));
    next_setup();
    next_setup();
    write_script(setup_returning(2));
    EXPECT_EQ(next_setup(), Value(2));
    complete(make_job(1)).get();
    open("x = = 1");
    EXPECT_EQ(next_setup(), Value(2));
    complete(make_job(2)).get();
    complete(make_job(3)).get();
    EXPECT_THAT(notes(), ElementsAre("1 1", "1 1"));

    write_script(setup_returning(3) + teardown_noting(3));
    complete(make_job(4)).get();
    EXPECT_EQ(notes().back(), "3 2");
}

TEST_F(Reload, TheCompletionModeFollowsTheEdit) {
    open(setup_returning(1));
    next_setup();
    EXPECT_EQ(client->completion_mode(1), CompletionMode::async);
    write_script(setup_returning(1) + "function slurm_switch_block_job_complete() return 1 end");
    next_setup();
    EXPECT_EQ(client->completion_mode(1), CompletionMode::block_nodes);
}

TEST_F(Reload, RefusesAScriptThatOthersCanWriteUnlessItIsADryRun) {
    write_script(setup_returning(1));
    fs::permissions(options.settings.script, fs::perms::others_write, fs::perm_options::add);
    open();
    EXPECT_THAT(start(make_job(1)).get().message, HasSubstr("other users can write it"));
    options.context.dry_run = true;
    open();
    EXPECT_EQ(next_setup(), Value(1));
}

} // namespace
} // namespace sluarun::test
