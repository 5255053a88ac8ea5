// What an admin does with a running supervisor: status, history, pause and reload.
#include "tests/runner/cli/command_test.hpp"

#include <csignal>

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// Files in the working directory say what fails.
constexpr std::string_view flagged_script = R"(
function slurm_switch_job_start(job)
    if job.network == "bad" or io.open("outage") then return -1, "refused" end
    if job.network == "later" and sluarun.attempt == 1 then return sluarun.LATER, "busy" end
    return 0, {vni = job.job_id}
end
function slurm_switch_job_complete() return io.open("stuck") and -1 or 0, "stuck" end
function sluarun_health() return io.open("outage") and -1 or 0, "503" end
function sluarun_inventory() return io.open("blind") and -1 or 0, {} end
)";

constexpr const char* usual_settings = "state-dir = state\nlog-file = log\n";

class Operating : public CommandTest {
protected:
    Operating() {
        scratch.write("switch.lua", flagged_script);
        scratch.write("sluarun.conf", usual_settings);
    }

    void SetUp() override { serve(); }
    void TearDown() override { stop(SIGTERM); }

    void serve(Words words = {}) {
        words.insert(words.begin(), {"serve", "--config", "sluarun.conf"});
        server.emplace(launch(words));
        ASSERT_TRUE(eventually([&] { return sluarun({"status"}).status == 0; })) << server->err();
    }

    void stop(int signal) {
        server->signal(signal);
        server->wait();
        server.reset();
    }

    static Words start(int job, const std::string& network = "x", const std::string& nodes = "n1") {
        return {"start",
                "--set",
                "job_id=" + std::to_string(job),
                "--set",
                "network=" + network,
                "--set",
                "nodes=" + nodes,
                "--set",
                "user_name=someone"};
    }

    Finished complete(int job) const {
        return sluarun({"complete", "--set", "job_id=" + std::to_string(job)});
    }
    std::string states() const { return column(json({"status"}).at("runs"), "state"); }
    std::string setting(const char* name) const {
        return text(json({"status"}).at("settings").at(name));
    }

    void expect_check(int status, const std::string& part) const {
        const Finished finished = sluarun({"status", "--check"});
        EXPECT_EQ(finished.status, status);
        EXPECT_THAT(finished.out, HasSubstr(part));
    }

    std::optional<Program> server;
};

TEST_F(Operating, AnOutageShowsInEveryFormOfStatusAndItsJobRunsAfterwards) {
    scratch.write("outage", "");
    Program waiting(launch(start(1)));
    ASSERT_TRUE(eventually([&] { return states() == "waiting"; }));
    expect_check(1, "sluarun_health returned -1: 503");
    EXPECT_THAT(sluarun({"status", "--prometheus"}).out,
                AllOf(HasSubstr("\nsluarun_outage 1\n"),
                      HasSubstr("\nsluarun_runs{state=\"waiting\"} 1\n")));
    EXPECT_THAT(sluarun({"status"}).out,
                HasSubstr("Job 1: outage: sluarun_health returned -1: 503"));
    std::filesystem::remove(scratch.path("outage"));
    const Finished finished = waiting.wait();
    EXPECT_EQ(finished.status, 0);
    EXPECT_THAT(finished.out, AllOf(HasSubstr("Job 1 waits: outage"), HasSubstr("Set up job 1")));
    expect_check(0, "OK - 1 open run");
}

TEST_F(Operating, APauseOutlastsAKillAndItsReasonStaysText) {
    EXPECT_EQ(sluarun({"pause", "--reason", "new\nfirmware | \033[2J"}).status, 0);
    stop(SIGKILL);
    serve();
    expect_check(1, ": new\\nfirmware / \\x1b[2J |");
    Program waiting(launch(start(1)));
    ASSERT_TRUE(eventually([&] { return states() == "waiting"; }));
    expect_refusal({"pause", "--reason", std::string(501, 'x')}, "longer than 500 bytes");
    EXPECT_EQ(json({"resume"}).at("waiting"), Value(1));
    EXPECT_EQ(waiting.wait().status, 0);
    stop(SIGKILL);
    serve();
    expect_check(0, "OK");
}

TEST_F(Operating, CheckWarnsOfFiveFailedSetupsAndOfAFailingInventoryUntilTheySucceed) {
    for (int job = 1; job <= 5; ++job) {
        expect_check(0, "OK");
        sluarun(start(job, "bad"));
    }
    expect_check(1, "the last 5 setups failed: returned -1: refused");
    sluarun(start(6));
    expect_check(0, "OK");

    scratch.write("blind", "");
    sluarun({"reconcile", "--job", "-"}, R"([{"job_id": 6}])");
    expect_check(1, "inventory");
    std::filesystem::remove(scratch.path("blind"));
    sluarun({"reconcile", "--job", "-"}, R"([{"job_id": 6}])");
    expect_check(0, "OK");
}

TEST_F(Operating, StatusTakesAJobOrANodeAndShowsTheScriptsHash) {
    const std::string sluid = text(json(start(1, "x", "n[1-2]")).at("sluid"));
    sluarun(start(2, "x", "n12"));
    for (const Words& words :
         {Words{"status", "1"}, {"status", sluid}, {"status", "n2"}, {"status", "--node", "n1"}})
        EXPECT_EQ(column(json(words).at("runs"), "job_id"), "1");
    const std::string hash = shell("sha256sum switch.lua").out.substr(0, 64);
    EXPECT_EQ(text(json({"status"}).at("script_hash")), hash);
    const std::string shown = sluarun({"status", "3"}).out;
    EXPECT_THAT(shown,
                AllOf(HasSubstr(hash), HasSubstr("auto-retry=300"), HasSubstr("No open run")));
    expect_refusal({"status", "1_2"}, "neither a sluid nor a job id");
    expect_refusal({"status", "n[1-2]"}, "not the name of one node");
    expect_refusal({"status", "1", "--check"}, "whole supervisor");
}

TEST_F(Operating, PromtoolAcceptsTheMetricsAndTheAlertsUseOnlyThose) {
    sluarun(start(1, "later"));
    sluarun(start(2, "bad"));
    const std::string metrics = sluarun({"status", "--prometheus"}).out;
    for (const char* verdict : {"ok", "failed", "later"})
        EXPECT_THAT(
            metrics,
            HasSubstr(std::string(
                          "\nsluarun_calls_total{function=\"slurm_switch_job_start\",verdict=\"") +
                      verdict + "\"} 1\n"));
    EXPECT_THAT(metrics, HasSubstr("{function=\"slurm_switch_job_start\",le=\"+Inf\"} 3\n"));
    scratch.write("metrics", metrics);
    const Finished checked = shell(R"(set -e; alerts=)" SLUARUN_SOURCE_DIR R"(/share/alerts.yml
        promtool check metrics <metrics; promtool check rules $alerts
        for name in $(grep expr: $alerts | grep -o 'sluarun_[a-z_]*'); do grep "^$name " metrics; done
        "$0" status --prometheus --socket nowhere | tee down | promtool check metrics)");
    EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
    EXPECT_THAT(scratch.read("down"), HasSubstr("\nsluarun_up 0\n"));
}

TEST_F(Operating, HistoryHasEveryWayInWhichARunClosesAndOutlastsARestart) {
    sluarun(start(1, "x", "n[1-2]"));
    complete(1);
    sluarun(start(2, "bad"));
    sluarun(start(3, "x", "n3"));
    scratch.write("stuck", "");
    complete(3);
    stop(SIGTERM);
    serve();
    ASSERT_TRUE(eventually([&] { return sluarun({"forget", "3"}).status == 0; }));

    const Value runs = json({"history"}).at("runs");
    EXPECT_EQ(column(runs, "job_id"), "3 2 1");
    EXPECT_EQ(column(runs, "user"), "someone someone someone");
    EXPECT_EQ(column(runs, "jobinfo"), R"({"vni":3} null {"vni":1})");
    EXPECT_EQ(column(runs, "message"), "returned -1: stuck returned -1: refused null");
    EXPECT_EQ(
        column(runs, "teardown"),
        R"({"verdict":"forgotten","cause":"returned -1: stuck"} null {"verdict":"ok","cause":null})");
    EXPECT_EQ(elements(runs).at(0).at("script_hash"), json({"status"}).at("script_hash"));
    EXPECT_EQ(column(json({"history", "--node", "n1"}).at("runs"), "job_id"), "2 1");
    EXPECT_EQ(json({"history", "--limit", "2"}).at("more"), Value(true));
    EXPECT_THAT(sluarun({"history", "2"}).out,
                ContainsRegex("setup +failed: returned -1: refused"));
    expect_80_plain_columns(sluarun({"history"}).out + sluarun({"history", "3"}).out);
}

TEST_F(Operating, NoDaysOfHistoryRemovesWhatWasKept) {
    sluarun(start(1, "bad"));
    EXPECT_EQ(column(json({"history"}).at("runs"), "job_id"), "1");
    scratch.write("sluarun.conf", std::string(usual_settings) + "history-days = 0\n");
    sluarun({"reload"});
    EXPECT_TRUE(eventually([&] { return !scratch.has("state/history.db"); }));
}

TEST_F(Operating, ReloadTakesWhatItCanNamesTheRestAndRefusesABadFileWhole) {
    stop(SIGTERM);
    serve({"--retries", "2"});
    scratch.write("sluarun.conf", std::string(usual_settings) +
                                      "timeout = 7\nretries = 9\njobs = all\nlog-format = json\n");
    const Value report = json({"reload"});
    EXPECT_EQ(text(report.at("changed")) + text(report.at("need_restart")),
              R"(["timeout","log-format"]["jobs"])");
    EXPECT_EQ(setting("timeout") + setting("retries") + setting("jobs"), "72network");

    sluarun(start(1));
    EXPECT_TRUE(eventually([&] {
        return std::ranges::any_of(scratch.lines("log"), [](const std::string& line) {
            const Value record = parse_json(line).value_or({});
            return record.at("event") == Value("setup") &&
                   record.at("slurm").at("job_id") == Value(1) &&
                   record.at("slurm").at("user_name") == Value("someone");
        });
    }));

    for (const char* bad :
         {"timeout = 8\nretries = many\n", "timeout = 8\nlog-file = no/such/folder\n"}) {
        scratch.write("sluarun.conf", std::string("state-dir = state\n") + bad);
        expect_refusal({"reload"}, "no setting has changed");
        EXPECT_EQ(setting("timeout"), "7");
    }
    scratch.write("sluarun.conf", std::string(usual_settings) + "retries = many\n");
    expect_check(1, "a restart would fail");
}

TEST_F(Operating, TheLogrotateFileHasTheLogReopened) {
    const Finished rotated = shell(R"(PATH=${0%/*}:$PATH:/usr/sbin
        sed "s|^/var/log/sluarun/\*.log|$PWD/log|" )" SLUARUN_SOURCE_DIR
                                   R"(/share/logrotate >rotation
        until [ -s log ]; do sleep 0.01; done
        chmod 644 rotation; logrotate --force --state rotated rotation)");
    EXPECT_EQ(rotated.status, 0) << rotated.err;
    sluarun(start(1));
    EXPECT_TRUE(eventually([&] { return scratch.read("log").contains("JobId=1"); }));
    EXPECT_THAT(scratch.read("log.1"), AllOf(HasSubstr("serving"), Not(HasSubstr("JobId=1"))));
}

} // namespace
} // namespace sluarun::test
