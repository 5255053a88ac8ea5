// tests/crash has leases under random kills.
#include "protocol/base/text.hpp"
#include "tests/runner/supervisor/tool_test.hpp"

#include <csignal>

namespace sluarun::test {
namespace {

using ::testing::ElementsAre;

class Leasing : public ToolTest {
protected:
    Leasing() { options.settings.state_dir = scratch.path("state"); }

    void open_leasing(const std::string& then = "") {
        open_with("local n = sluarun.lease('key', 1, 3) " + then + " return 0, n or 'none'",
                  "note(job.job_id, sluarun.leased('key'), sluarun.leased('other')) return "
                  "exists('stuck') and -1 or 0");
    }

    Jobinfo number_of(std::uint32_t job) { return start(make_job(job)).get().jobinfo; }

    long commits() const { return std::stol(scratch.read("state/journal.db-commits")); }
};

TEST_F(Leasing, ANumberIsTakenUntilItsRunClosesAndTheLongestUnusedGoesFirstAfterARestart) {
    options.settings.auto_retry = {};
    open_leasing();
    for (const int job : {1, 2, 3})
        EXPECT_EQ(number_of(job), Value(job));
    scratch.write("stuck", "");
    complete(make_job(1)).get();
    std::filesystem::remove(scratch.path("stuck"));
    EXPECT_EQ(number_of(4), Value("none"));
    for (const int job : {3, 2})
        complete(make_job(job)).get();
    EXPECT_THAT(notes(), ElementsAre("1 1 nil", "3 3 nil", "2 2 nil"));

    open();
    EXPECT_EQ(runs().at(0).leases, (Leases{{"key", 1}}));
    EXPECT_EQ(number_of(5), Value(3));
    EXPECT_EQ(number_of(6), Value(2));
    EXPECT_EQ(number_of(7), Value("none"));
}

TEST_F(Leasing, ARepeatedSetupGetsTheSameNumberAndOneThatFailsFreesIt) {
    open_leasing("if job.job_id < 5 then return -1 end note(n, sluarun.lease('key', 1, 3)) if "
                 "sluarun.attempt == 1 then return sluarun.LATER end");
    for (const int job : {1, 2, 3, 4})
        EXPECT_EQ(start(make_job(job)).get().code, slurm_error);
    EXPECT_EQ(number_of(5), Value(2));
    EXPECT_THAT(notes(), ElementsAre("2 2", "2 2"));
}

TEST_F(Leasing, TheTeardownOfASetupThatDiedWithItsSupervisorKnowsTheNumber) {
    for (const bool has_state_dir : {true, false}) {
        options.settings.state_dir = has_state_dir ? scratch.path("state") : "";
        scratch.write("notes", "");
        open_leasing("note('leased') await('never')");
        const auto setup = start(make_job(1));
        ASSERT_TRUE(noted("leased"));
        ::kill(client->status()->pid, SIGKILL);
        EXPECT_TRUE(setup.get().teardown_needed);
        EXPECT_TRUE(noted("1 1 nil"));
    }
}

TEST_F(Leasing, ALeaseCostsOneCommitAndItsReleaseNone) {
    open_with("if job.job_id > 2 then sluarun.lease('key', 1, 3) sluarun.lease('key', 1, 3) end "
              "return 0, 1");
    const auto commits_of_life = [&](std::uint32_t job) {
        const long before = commits();
        number_of(job);
        complete(make_job(job)).get();
        return commits() - before;
    };
    ASSERT_TRUE(client->serving_script());
    commits_of_life(1);
    const long usual = commits_of_life(2);
    EXPECT_EQ(commits_of_life(3), usual + 1);
}

TEST_F(Leasing, BadArgumentsAndTheWrongPlaceAreNamed) {
    options.settings.state_dir.clear();
    expect_errors({{"sluarun.lease(1, 2)", "#1 to 'lease' (pool: a string expected, got number)"},
                   {"sluarun.lease('a', 1.5, 2)", "#2 to 'lease' (first: a whole number expected"},
                   {"sluarun.lease('a', 1)", "#3 to 'lease' (last: a whole number expected"},
                   {"sluarun.lease('a', 2, 1)", "last (1) is below first (2)"},
                   {"sluarun.lease('a', -1, 1)", "must be from 0 to 2^53"},
                   {"sluarun.lease('', 1, 2)", "pool must be a name"},
                   {"sluarun.leased()", "#1 to 'leased'"},
                   {"(function() for i = 1, 65 do sluarun.lease('p' .. i, 1, 2) end end)()",
                    "at most 64 pools"}});
    open_with("return 0, 1", "sluarun.lease('a', 1, 2)",
              "function slurm_switch_step_init() sluarun.leased('a') end");
    number_of(1);
    EXPECT_THAT(complete(make_job(1)).get().message,
                ::testing::HasSubstr("only a job's setup can lease"));
    EXPECT_THAT(call({step_invocation(switch_function::step_init, {}, {})}).get().message,
                ::testing::HasSubstr("pass the number on in the jobinfo"));
}

} // namespace
} // namespace sluarun::test
