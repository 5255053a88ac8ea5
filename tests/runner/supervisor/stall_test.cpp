// No file system can stop the supervisor.
#include "tests/support/host_test.hpp"

#include <gmock/gmock.h>

#include <csignal>

namespace sluarun::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Stalls : public HostTest {
protected:
    Stalls() {
        options.settings.state_dir = scratch.path("state");
        options.settings.queue_timeout = 3s;
        options.environment = {"LD_PRELOAD=" HANGING_FILES};
        for (char** variable = environ; *variable; ++variable)
            options.environment->emplace_back(*variable);
    }

    /// Job 1 is up by the return.
    void open_and_hang(const std::string& name) {
        open_with("note('setup', job.job_id) if job.name then await(job.name) end return 0, 1",
                  "note('teardown', job.job_id) return 0");
        ASSERT_TRUE(client->serving_script());
        ASSERT_EQ(start(make_job(1)).get().code, 0);
        scratch.write(name + ".hangs", "");
    }

    void thaw(const std::string& name) const { fs::remove(scratch.path(name + ".hangs")); }
};

TEST_F(Stalls, WhileTheJournalHangsSetupsFailAtTheirDeadlineAndTeardownsGoOn) {
    open_and_hang("journal");
    const auto ended = complete(make_job(1));
    const auto late = start(make_job(2));
    const auto cancelled = start(make_job(3));
    client->cancel(cancelled.ticket);
    EXPECT_EQ(ended.get().code, 0);
    EXPECT_EQ(cancelled.get().message, "cancelled before the setup began");
    EXPECT_EQ(late.get().message,
              "not run within queue-timeout (3 s): the journal was not written in time");
    EXPECT_EQ(client->status()->journal_problem, "a write to the journal hangs");

    thaw("journal");
    EXPECT_EQ(start(make_job(4)).get().code, 0);
    EXPECT_EQ(client->status()->journal_problem, "");
    EXPECT_THAT(notes(), ElementsAre("setup 1", "teardown 1", "setup 4"));
    open();
    EXPECT_EQ(runs().size(), 1);
}

TEST_F(Stalls, AJobinfoThatCannotBeJournalledInTimeIsTornDown) {
    open_and_hang("nothing");
    JobRecord job = make_job(2);
    job.set("name", "journal.hangs");
    const auto pending = start(job);
    ASSERT_TRUE(noted("setup 2"));
    scratch.write("journal.hangs", "");
    EXPECT_TRUE(pending.get().teardown_needed);
    EXPECT_TRUE(noted("teardown 2"));
    client.reset(); // A supervisor also stops with its journal hanging.
    EXPECT_THAT(descendants(), IsEmpty());
}

TEST_F(Stalls, TeardownsGoOnWhileASharedStateDirCannotEvenBeRead) {
    options.sharing = ClientOptions::Sharing::takes_over;
    open_and_hang("state");
    ASSERT_TRUE(eventually([&] { return !client->status()->stalls.empty(); }));
    EXPECT_THAT(client->status()->stalls, ElementsAre("reading the state-dir hangs"));
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    thaw("state");
    EXPECT_EQ(start(make_job(2)).get().code, 0);
}

TEST_F(Stalls, TheLastGoodScriptServesWhileItsFileHangs) {
    open_and_hang("switch.lua");
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    EXPECT_EQ(start(make_job(2)).get().code, 0);
    EXPECT_THAT(client->status()->stalls, ElementsAre(HasSubstr("switch.lua hangs")));
    EXPECT_THAT(client->inspect({ScriptKind::switch_script})->problem,
                HasSubstr("switch.lua hangs"));
    thaw("switch.lua");
    EXPECT_TRUE(eventually([&] { return client->status()->stalls.empty(); }));
}

TEST_F(Stalls, WithoutAGoodScriptEveryCallIsStillAnswered) {
    options.settings.state_dir.clear();
    scratch.write("switch.lua.hangs", "");
    open_with("return 0, 1");
    const auto setup = start(make_job(1));
    const auto teardown = complete(make_job(2));
    EXPECT_THAT(setup.get().message, HasSubstr("switch.lua hangs"));
    EXPECT_THAT(teardown.get().message, HasSubstr("switch.lua hangs"));
    thaw("switch.lua");
}

TEST_F(Stalls, ALogThatCannotBeReopenedStopsNoCall) {
    options.settings.log_file = scratch.path("log");
    open_and_hang("log");
    ::kill(process_named("sluarun-supervisor"), SIGHUP);
    std::uint32_t job = 1;
    EXPECT_TRUE(eventually([&] {
        return start(make_job(++job)).get().code != 0 || !client->status()->stalls.empty();
    }));
    EXPECT_THAT(client->status()->stalls, Contains("a write to the log hangs"));
    thaw("log");
}

} // namespace
} // namespace sluarun::test
