// A library host whose calls wait, with real processes. tests/model has the rules.
#include "protocol/settings/settings_file.hpp"
#include "tests/support/host_test.hpp"

#include <csignal>
#include <gmock/gmock.h>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class WaitingHost : public HostTest {
protected:
    WaitingHost() {
        options.hooks.call_waits = [this](std::uint32_t, const CallWait&) { ++waits; };
    }

    void replace_supervisor() {
        const pid_t old = client->status()->pid;
        ::kill(old, SIGKILL);
        ASSERT_TRUE(eventually([&] {
            const auto status = client->status();
            return status && status->pid != old;
        }));
    }

    std::atomic<int> waits = 0;
};

TEST_F(WaitingHost, APauseAndItsStartsOutlastTheSupervisorAndQueueTimeout) {
    options.settings.queue_timeout = 3s;
    open_with("note('setup', job.job_id) return 0, 1");
    ASSERT_TRUE(client->pause("firmware"));
    const auto held = start(make_job(1));
    const auto began = std::chrono::steady_clock::now();
    ASSERT_TRUE(
        eventually([&] { return waits == 1 && std::chrono::steady_clock::now() - began > 4s; }));
    replace_supervisor();
    ASSERT_TRUE(eventually([&] { return waits == 2; }));
    EXPECT_EQ(client->status()->pause->reason, "firmware");
    EXPECT_THAT(notes(), ElementsAre());
    ASSERT_TRUE(client->resume());
    EXPECT_EQ(held.get().code, 0);
}

TEST_F(WaitingHost, ASetupThatHasAskedForLaterIsTornDownAndRepeatedByTheNextSupervisor) {
    options.settings.state_dir = scratch.path("state");
    open_with("if not exists('notes') then return sluarun.LATER, 'busy' end return 0, 7",
              "note('teardown', jobinfo) return 0");
    const auto setup = start(make_job(1));
    ASSERT_TRUE(eventually([&] { return waits > 0; }));
    replace_supervisor();
    EXPECT_EQ(setup.get().jobinfo, Value(7));
    EXPECT_THAT(notes(), ElementsAre("teardown nil"));
}

TEST_F(WaitingHost, AUserMessageOutlastsACallThatIsKilled) {
    options.settings.timeout = 2s;
    open_with("slurm.log_user('ask for %d keys at most', 4) await('never')");
    EXPECT_THAT(start(make_job(1)).get().for_owner, HasSubstr("timed out: ask for 4 keys at most"));
}

TEST_F(WaitingHost, AReloadKeepsWhatTheHostHasSetAndOutlastsTheSupervisor) {
    ASSERT_TRUE(
        load_settings_file(options.settings, scratch.write("sluarun.conf", "retries = 5\n")));
    options.settings.max_calls = 7;
    open_with("return 0");
    scratch.write("sluarun.conf", "retries = 6\nmax-calls = 9\n");
    EXPECT_THAT(client->reload()->changed, ElementsAre("retries"));
    replace_supervisor();
    const auto settings = client->status()->settings;
    EXPECT_THAT(settings, ::testing::IsSupersetOf({::testing::Pair("retries", "6"),
                                                   ::testing::Pair("max-calls", "7")}));
}

TEST_F(WaitingHost, ItsFaultsAreToldToEachSupervisorUntilTheyAreMended) {
    open_with("return 0");
    client->report_faults({"no key"});
    replace_supervisor();
    EXPECT_TRUE(
        eventually([&] { return client->status()->faults == std::vector<std::string>{"no key"}; }));
    client->report_faults({});
    EXPECT_THAT(client->status()->faults, ElementsAre());
}

} // namespace
} // namespace sluarun::test
