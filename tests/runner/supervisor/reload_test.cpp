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

TEST_F(Reload, AnEditThatLosesTheSetupOrTheTeardownIsRefusedEvenAfterARestart) {
    options.settings.state_dir = scratch.path("state");
    open(setup_returning(1) + teardown_noting(1));
    next_setup();
    write_script(teardown_noting(2));
    EXPECT_EQ(next_setup(), Value(1));
    write_script(setup_returning(2));
    EXPECT_EQ(next_setup(), Value(1));
    open();
    EXPECT_EQ(next_setup(), Value(1));
    EXPECT_EQ(
        client->status()->script_problem,
        "it no longer defines slurm_switch_job_complete; if that is meant, define an empty one");
    complete(make_job(4)).get();
    EXPECT_THAT(notes(), ElementsAre("1 1"));

    write_script(setup_returning(3) + "function slurm_switch_job_complete() end");
    EXPECT_EQ(next_setup(), Value(3));
}

TEST_F(Reload, ARunKeepsItsTeardownIfAnotherScriptWithoutOneIsSet) {
    options.settings.state_dir = scratch.path("state");
    open(setup_returning(1) + teardown_noting(1));
    next_setup();
    options.settings.script = scratch.write("other.lua", setup_returning(2));
    open();
    EXPECT_EQ(next_setup(), Value(2));
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    EXPECT_EQ(complete(make_job(2)).get().code, 0);
    EXPECT_THAT(notes(), ElementsAre("1 1"));
}

TEST_F(Reload, AFunctionThatItsModuleLacksForAMomentIsAFailedCall) {
    const std::string module = setup_returning(1) + teardown_noting(1);
    scratch.write("site.lua", module);
    open("require 'site'");
    next_setup();
    scratch.write("site.lua", "");
    EXPECT_THAT(start(make_job(7)).get().message,
                HasSubstr("slurm_switch_job_start was defined and now is not"));
    EXPECT_TRUE(complete(make_job(1)).get().drain);
    scratch.write("site.lua", "os.exit(0)");
    EXPECT_THAT(complete(make_job(1)).get().message, HasSubstr("os.exit(0) while loading"));
    scratch.write("site.lua", module);
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    EXPECT_THAT(notes(), ElementsAre("1 1"));
}

TEST_F(Reload, AStepFunctionThatAModuleLosesFailsUntilTheScriptItselfIsEdited) {
    scratch.write("steps.lua", "function slurm_switch_step_init() return 0 end");
    open(setup_returning(1) + "require 'steps'");
    next_setup();
    scratch.write("steps.lua", "");
    const auto step = [&] {
        return judge_step(
            client->call_and_wait({step_invocation(switch_function::step_init, {1}, Value(1))}));
    };
    EXPECT_TRUE(
        eventually([&] { return step() == 0 || !client->status()->script_problem.empty(); }));
    EXPECT_THAT(client->status()->script_problem, HasSubstr("its modules no longer define"));
    EXPECT_EQ(step(), -1);
    write_script(setup_returning(1));
    EXPECT_EQ(step(), 0);
}

TEST_F(Reload, WhatAModuleGainsCountsThoughTheScriptIsUnchanged) {
    scratch.write("site.lua", setup_returning(1));
    open("require 'site'");
    next_setup();
    scratch.write("site.lua", setup_returning(2) + teardown_noting(2));
    next_setup();
    scratch.write("site.lua", setup_returning(2));
    EXPECT_NE(complete(make_job(2)).get().code, 0);

    scratch.write("site.lua", setup_returning(3) + teardown_noting(3) +
                                  "function slurm_switch_block_job_complete() return true end");
    EXPECT_TRUE(eventually(
        [&] { return next_setup() && client->completion_mode(1) == CompletionMode::block_nodes; }));
}

TEST_F(Reload, AStepIsFinishedByItsOwnVersionIfAnEditLosesItsPostfini) {
    const std::string preinit = "function slurm_switch_step_preinit() made = 7 return 0 end ";
    open(preinit + "function slurm_switch_step_postfini() note(made) return 0 end");
    const ResidentId step = client->new_resident();
    call({.invocation = step_invocation(switch_function::step_preinit, {1}, Value(1)),
          .resident = step})
        .get();
    write_script(preinit);
    call({.invocation = step_invocation(switch_function::step_postfini, {1}, Value(1)),
          .resident = step})
        .get();
    EXPECT_THAT(notes(), ElementsAre("7"));
}

TEST_F(Reload, TheLastGoodScriptServesWhileASlowEditIsTriedAndALaterOneNeedNotWait) {
    options.settings.max_calls = 1;
    open(setup_returning(1));
    next_setup();
    write_script("await('go') note('slow') " + setup_returning(2));
    EXPECT_EQ(next_setup(), Value(1));
    EXPECT_THAT(client->status()->stalls, ElementsAre(HasSubstr("is slow to load")));
    write_script(setup_returning(3));
    EXPECT_EQ(next_setup(), Value(3));
    scratch.write("go", "");
    ASSERT_TRUE(noted("slow"));
    EXPECT_EQ(next_setup(), Value(3));
    EXPECT_THAT(client->status()->stalls, ElementsAre());
}

TEST_F(Reload, AQueuedCallGetsTheScriptThatServesWhenItStarts) {
    options.settings.max_calls = 1;
    open(setup_returning(1) + "function slurm_switch_job_complete() note('hung') await('go') end");
    next_setup();
    next_setup();
    complete(make_job(1));
    const auto queued = complete(make_job(2));
    ASSERT_TRUE(noted("hung"));
    write_script(setup_returning(2) + teardown_noting(2));
    ASSERT_EQ(client->status()->queued, 1);
    scratch.write("go", "");
    queued.get();
    EXPECT_THAT(notes(), ElementsAre("hung", "2 1"));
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
