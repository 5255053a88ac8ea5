#include "protocol/base/json.hpp"
#include "tests/support/process_test.hpp"
#include "tests/support/program.hpp"

#include <gmock/gmock.h>

#include <csignal>
#include <list>
#include <set>

namespace sluarun::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string example = SLUARUN_SOURCE_DIR "/scripts/examples/vni-pool/switch.lua";
const std::string job_start = "slurm_switch_job_start";
const std::string teardown = "slurm_switch_job_complete";

class VniPool : public ProcessTest {
protected:
    Launch sluarun(std::vector<std::string> arguments) const {
        arguments.insert(arguments.begin(), built_program("sluarun"));
        arguments.emplace_back("--json");
        return {.arguments = arguments, .environment = {"VNI_POOL_DIR=" + scratch.path("pool")}};
    }

    /// The first call's jobinfo.
    static std::string jobinfo(const Finished& finished) {
        EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
        const auto report = parse_json(finished.out);
        const auto* calls = report ? report->at("calls").as<List>() : nullptr;
        return calls ? to_json(calls->at(0).at("jobinfo")) : "no report";
    }

    /// A copy of the example, with `addition` at its end.
    std::string extended(const std::string& addition) const {
        return scratch.write("switch.lua", content_of(example) + addition);
    }
};

TEST_F(VniPool, AJobGetsAVniThatItsStepsSeeAndItsTeardownFrees) {
    for (int round = 0; round < 2; ++round) {
        const Finished finished = run_program(sluarun({"run", example}));
        EXPECT_EQ(jobinfo(finished), R"({"vni":1024})");
        EXPECT_THAT(to_json(*parse_json(finished.out)),
                    AllOf(HasSubstr(R"("body":"vni 1024")"), HasSubstr(R"("FABRIC_VNI":"1024")"),
                          HasSubstr(R"("nodes":"released")")));
    }
}

TEST_F(VniPool, JobsSetUpAtOnceGetDifferentVnis) {
    constexpr std::size_t jobs = 12;
    std::list<Program> calls;
    while (calls.size() < jobs)
        calls.emplace_back(sluarun({"call", example, job_start}));
    std::set<std::string> vnis;
    for (Program& call : calls)
        vnis.insert(jobinfo(call.wait()));
    EXPECT_EQ(vnis.size(), jobs);
}

TEST_F(VniPool, TheVniOfASetupThatCrashedIsFreed) {
    const std::string crashing = extended(R"(
        local start = slurm_switch_job_start
        function slurm_switch_job_start(job) start(job) os.exit(1) end
    )");
    const Finished crashed = run_program(sluarun({"run", crashing}));
    EXPECT_EQ(crashed.status, 1);
    EXPECT_THAT(crashed.out, HasSubstr("freed vni 1024"));
    EXPECT_EQ(jobinfo(run_program(sluarun({"call", example, job_start}))), R"({"vni":1024})");
}

TEST_F(VniPool, ATeardownOfAnUnknownRunSucceedsAndFreesNothing) {
    EXPECT_EQ(jobinfo(run_program(sluarun({"call", example, job_start}))), R"({"vni":1024})");
    const Finished finished =
        run_program(sluarun({"call", example, teardown, "--jobinfo", R"({"vni": 1024})"}));
    EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
    EXPECT_EQ(jobinfo(run_program(sluarun({"call", example, job_start}))), R"({"vni":1025})");
}

TEST_F(VniPool, ASetupFailsWhenAllVnisAreInUse) {
    const std::string small = extended("FIRST_VNI, LAST_VNI = 7, 7");
    EXPECT_EQ(jobinfo(run_program(sluarun({"call", small, job_start}))), R"({"vni":7})");
    const Finished refused = run_program(sluarun({"call", small, job_start}));
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.out, HasSubstr("all VNIs from 7 to 7 are in use"));
}

TEST_F(VniPool, ReconcilingFreesTheVniOfAJobThatIsGone) {
    for (const char* id : {"job_id=7", "job_id=8"})
        jobinfo(
            run_program(sluarun({"call", example, job_start, "--set", id, "--set", "network=x"})));
    const std::string socket = scratch.path("socket");
    Launch serve = sluarun({});
    serve.arguments = {built_program("sluarun"),
                       "serve",
                       "--script=" + example,
                       "--socket=" + socket,
                       "--state-dir=" + scratch.path("state"),
                       "--orphan-grace=0.01"};
    Program supervisor(serve);

    EXPECT_TRUE(eventually([&] {
        const std::string jobs = scratch.write("jobs", R"([{"job_id": 7}])");
        run_program(sluarun({"reconcile", "--socket", socket, "--job", jobs, "--apply"}));
        return scratch.has("pool/1025/free");
    }));
    EXPECT_FALSE(scratch.has("pool/1024/free"));
    supervisor.signal(SIGTERM);
    EXPECT_EQ(supervisor.wait().status, 0);
}

TEST_F(VniPool, ByDefaultThePoolIsPrivateAndInTheUsersHome) {
    Launch launch = sluarun({"run", example});
    launch.environment = {"VNI_POOL_DIR=", "HOME=" + scratch.folder().string()};
    EXPECT_EQ(jobinfo(run_program(launch)), R"({"vni":1024})");
    EXPECT_EQ(std::filesystem::status(scratch.path(".local/state/vni-pool")).permissions(),
              std::filesystem::perms::owner_all);
}

TEST_F(VniPool, RepeatedRacingAndKilledCallsNeitherShareNorLoseAVni) {
    const Finished finished = run_program(
        {.arguments = {"lua5.4", SLUARUN_SOURCE_DIR "/tests/examples/vni_pool_races.lua", example,
                       scratch.folder()}});
    EXPECT_EQ(finished.status, 0) << finished.err;
}

} // namespace
} // namespace sluarun::test
