#include "tests/runner/cli/command_test.hpp"

#include <csignal>

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// The fabric is a file for each job. While the file `down` exists, teardowns fail.
constexpr std::string_view fabric_script = R"(
function slurm_switch_job_start(job)
    if job.network == "refused" then return -1 end
    io.open("FOLDER/job" .. job.job_id, "w"):close()
    return 0, {vni = job.job_id, dry = sluarun.dry_run}
end
function slurm_switch_job_complete(job, info)
    if io.open("FOLDER/down") then error("fabric is down") end
    os.remove("FOLDER/job" .. info.vni)
    return 0
end
)";

class Service : public CommandTest {
protected:
    // With a sluarun.conf beside SLURM_CONF, no command looks outside the scratch folder.
    Service() {
        std::string script(fabric_script);
        for (std::size_t place = 0; (place = script.find("FOLDER")) != std::string::npos;)
            script.replace(place, std::string_view("FOLDER").size(), scratch.folder());
        scratch.write("switch.lua", script);
        scratch.write("sluarun.conf", "state-dir = state/sluarun\norphan-grace = 0\n");
    }

    void SetUp() override {
        server.emplace(launch({"serve", "--config", "sluarun.conf"}));
        ASSERT_TRUE(eventually([&] { return sluarun({"status"}).status == 0; })) << server->err();
    }

    void TearDown() override {
        if (server)
            stop();
    }

    void stop() {
        server->signal(SIGTERM);
        EXPECT_EQ(server->wait().status, 0);
        server.reset();
    }

    Value start(const std::string& job_id) const {
        return json({"start", "--set", "job_id=" + job_id, "--set", "network=x", "--set",
                     "nodes=n" + job_id});
    }

    Value fail_teardown(const std::string& job_id) const {
        start(job_id);
        scratch.write("down", "");
        return json({"complete", "--set", "job_id=" + job_id}, 1);
    }

    std::string runs(std::string_view key) const {
        return column(json({"status"}).at("runs"), key);
    }

    std::optional<Program> server;
};

TEST_F(Service, AJobIsStartedSeenAndCompletedByItsSluid) {
    const auto before = std::time(nullptr);
    const Value started = start("5");
    const std::string sluid = text(started.at("sluid"));
    EXPECT_EQ(text(started.at("job")), "ran");
    EXPECT_EQ(column(started.at("calls"), "jobinfo"), R"({"dry":false,"vni":5})");
    EXPECT_EQ(start("5").at("jobinfo"), started.at("jobinfo"));

    const Value run = elements(json({"status"}).at("runs")).at(0);
    EXPECT_EQ(text(run.at("sluid")), sluid);
    EXPECT_EQ(text(run.at("state")), "up");
    EXPECT_EQ(text(run.at("nodes")), "n5");
    EXPECT_EQ(run.at("jobinfo"), started.at("jobinfo"));
    EXPECT_NEAR(std::stod(text(run.at("since"))), static_cast<double>(before), 3600);
    EXPECT_THAT(sluarun({"status"}).out, AllOf(HasSubstr("1 open run"), HasSubstr(sluid)));

    EXPECT_EQ(text(json({"complete", "--set", "sluid=" + sluid}).at("nodes")), "released");
    EXPECT_FALSE(scratch.has("job5"));
    EXPECT_THAT(sluarun({"complete", "--set", "job_id=5"}).out, HasSubstr("Nothing is set up"));
}

TEST_F(Service, AStartThatFailsOrHasNoNetworkOpensNoRun) {
    const Value refused = json({"start", "--set", "job_id=5", "--set", "network=refused"}, 1);
    EXPECT_EQ(text(refused.at("job")), "failed");
    EXPECT_EQ(column(json({"start", "--set", "job_id=6"}).at("warnings"), "id"), "no-network");
    EXPECT_EQ(runs("job_id"), "");
}

TEST_F(Service, FailedTeardownsAreRetriedOneByOneOrAllAtOnce) {
    EXPECT_EQ(text(fail_teardown("1").at("nodes")), "drained");
    fail_teardown("2");
    fail_teardown("3");
    start("4");
    const Finished again = sluarun({"retry", "1"});
    EXPECT_EQ(again.status, 1);
    EXPECT_THAT(again.out, HasSubstr("fabric is down"));

    std::filesystem::remove(scratch.path("down"));
    EXPECT_EQ(column(json({"retry", "1"}).at("runs"), "torn_down"), "true");
    EXPECT_EQ(column(json({"retry", "--all"}).at("runs"), "torn_down"), "true true");
    expect_refusal({"retry", "4"}, "no failed teardown");
    EXPECT_EQ(runs("job_id"), "4");
}

TEST_F(Service, ForgetDropsARunAndLeavesTheFabricAlone) {
    json({"forget", text(fail_teardown("1").at("sluid"))});
    EXPECT_EQ(runs("job_id"), "");
    EXPECT_TRUE(scratch.has("job1"));
}

TEST_F(Service, TheCheckIsOneLineAndAnExitStatus) {
    const auto expect_check = [&](int status, const std::string& opening) {
        const Finished check = sluarun({"status", "--check"});
        EXPECT_EQ(check.status, status);
        EXPECT_THAT(check.out, StartsWith(opening));
        EXPECT_EQ(std::ranges::count(check.out + check.err, '\n'), 1) << check.out << check.err;
    };
    expect_check(0, "SLUARUN OK");
    fail_teardown("1");
    expect_check(1, "SLUARUN WARNING - 1 teardown failed");
    json({"forget", "1"});
    scratch.write("switch.lua", "not Lua");
    start("2");
    expect_check(1, "SLUARUN WARNING - an edit is being ignored");
    stop();
    expect_check(2, "SLUARUN CRITICAL");
}

TEST_F(Service, ReconcileDistrustsAnOldListAndOnlyReportsUnlessApplied) {
    start("1");
    start("2");
    const std::string list = R"({"jobs": [{"job_id": 2, "job_state": "RUNNING"}]})";
    const std::string file = scratch.write("jobs.json", list);
    std::filesystem::last_write_time(file, std::filesystem::last_write_time(file) -
                                               std::chrono::hours(1));
    const Value old = json({"reconcile", "--job", file, "--apply"});
    EXPECT_EQ(column(old.at("findings"), "verdict"), "undecided");

    std::filesystem::last_write_time(file, std::filesystem::last_write_time(file) +
                                               std::chrono::hours(2));
    expect_refusal({"reconcile", "--job", file, "--apply"}, "in the future");

    const auto piped = [&](const std::string& options) {
        return shell(R"(cat jobs.json | "$0" reconcile --job - )" + options).out;
    };
    EXPECT_TRUE(eventually([&] { return piped("").contains("--apply"); }));
    EXPECT_TRUE(scratch.has("job1"));
    EXPECT_THAT(piped("--apply"), HasSubstr("torn down"));
    EXPECT_FALSE(scratch.has("job1"));
    EXPECT_EQ(runs("job_id"), "2");
}

TEST_F(Service, TheSupervisorIsFoundFromFlagsOrFromSlurmsStateFolder) {
    const Value pid(server->pid());
    scratch.write("sluarun.conf", "");
    EXPECT_EQ(json({"status", "--state-dir", "state/sluarun"}).at("pid"), pid);
    EXPECT_EQ(json({"status", "--socket", "state/sluarun/sluarun.sock"}).at("pid"), pid);

    scratch.write("slurm.conf", "ClusterName=State\r\ninclude paths.conf\r\n");
    scratch.write("paths.conf", "statesavelocation = " + scratch.path("%c") + " # shared\n");
    EXPECT_EQ(json({"status"}).at("pid"), pid);
    scratch.write("slurm.conf", "# Lines end in CR.\rSlurmUser=x \\\r StateSaveLocation=\"" +
                                    scratch.path("state") + "\" ClusterName=y\r");
    EXPECT_EQ(json({"status"}).at("pid"), pid);
}

TEST_F(Service, WhatCannotBeCarriedOutGetsOneLine) {
    const std::vector<std::pair<Words, std::string>> mistakes{
        {{"start", "--set", "network=x"}, "no job given"},
        {{"complete"}, "no job given"},
        {{"retry"}, "RUN or --all"},
        {{"retry", "5", "--all"}, "RUN or --all"},
        {{"retry", "5"}, "job 5 has no open run"},
        {{"forget", "five"}, "neither a sluid nor a job id"},
        {{"reconcile"}, "job"},
        {{"reconcile", "--job", "switch.lua"}, "switch.lua: "},
        {{"status", "--socket", "absent.sock"}, "absent.sock"},
        {{"start", "--job-id", "5", "--state-dir", "absent"}, "absent/sluarun.sock"},
        {{"serve", "--state-dir", "second"}, "no script"},
        {{"serve", "--config", "sluarun.conf"}, "state/sluarun"},
    };
    for (const auto& [words, cause] : mistakes)
        expect_refusal(words, cause);
    EXPECT_FALSE(scratch.has("absent"));
}

} // namespace
} // namespace sluarun::test
