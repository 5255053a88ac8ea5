// What traces, mocks and tests make of the functions of the `sluarun` table.
#include "tests/runner/cli/command_test.hpp"

#include <csignal>

namespace sluarun::test {
namespace {

class DryTools : public CommandTest {
protected:
    void write_script(const std::string& setup, const std::string& teardown = "return 0") const {
        scratch.write("switch.lua", "function slurm_switch_job_start(job) " + setup +
                                        " end\n"
                                        "function slurm_switch_job_complete(job) " +
                                        teardown + " end\n");
    }

    Value first_call(const Words& words, int status = 0) const {
        return elements(json(words, status).at("calls")).at(0);
    }
};

TEST_F(DryTools, AMockAnswersThemAndTheTraceShowsNoHeader) {
    write_script(R"(io.open(sluarun.scratch() .. "/a", "w"):close()
        local run = sluarun.exec({"tool", "a b", sluarun.lease("key", 5, 9), sluarun.leased("key")})
        local reply = sluarun.http({url = "https://me:secret@fabric.invalid/keys", body = slurm.to_json({a = 1}), headers = {Token = "secret"}})
        return 0, {run.code, run.stderr, reply.status, reply.headers.etag, slurm.from_json(reply.body).run,
                   select(2, sluarun.http({url = "https://fabric.invalid/down"}))})");
    scratch.write("mock.yaml", R"(
commands: [{match: "tool 'a b' 5 5", status: 2, stderr: "job ${JOB_ID}"}]
http:
  - {match: 'POST */keys {"a": 1}', status: 201, headers: {ETag: 7}, body: {run: "${SLUID}"}}
  - {match: "GET *", error: refused})");
    const Value call = first_call(
        {"run", "switch.lua", "--mock=mock.yaml", "--trace", "--set=sluid=s0000000000001"});
    EXPECT_EQ(text(call.at("jobinfo")), R"([2,"job 67108864",201,"7","s0000000000001","refused"])");
    EXPECT_THAT(
        column(call.at("trace"), "text"),
        ::testing::MatchesRegex(
            R"(make a scratch folder write .*/a lease key leased key run tool 'a b' 5 5 http POST https://fabric.invalid/keys .* http GET .*)"));
    EXPECT_FALSE(text(call).contains("secret"));
}

TEST_F(DryTools, AMockRefusesWhatItLacksAndBadArgumentsStillRaise) {
    write_script("pcall(sluarun.exec, {'touch', 'x'}) pcall(sluarun.http, {url = "
                 "'http://fabric.invalid'}) sluarun.exec('x')");
    const Value report = json({"run", "switch.lua", "--mock=/dev/null"}, 1);
    EXPECT_EQ(column(report.at("unmocked"), "text"), "run touch x http GET http://fabric.invalid");
    EXPECT_THAT(column(report.at("calls"), "message"),
                ::testing::HasSubstr("switch.lua:1: bad argument #1 to 'exec'"));
    EXPECT_FALSE(scratch.has("x"));
}

TEST_F(DryTools, BesideASupervisorADryRunLeasesOnlyIfToldToAndAReplayHasTheLeases) {
    write_script("return 0, sluarun.lease('key', 5, 9)",
                 "return sluarun.dry_run and 0 or -1, print(sluarun.leased('key'))");
    scratch.write("sluarun.conf", "state-dir = state\nauto-retry = 0\n");
    Program service(launch({"serve", "--config", "sluarun.conf"}));
    ASSERT_TRUE(eventually([&] { return sluarun({"status"}).status == 0; }));
    EXPECT_THAT(text(first_call({"run", "switch.lua"}, 1).at("message")),
                ::testing::HasSubstr("add --mock, or --live"));
    for (const char* consent : {"--live", "--mock=/dev/null"})
        EXPECT_EQ(first_call({"run", "switch.lua", consent}).at("jobinfo"), Value(5));

    sluarun({"start", "--set=job_id=1", "--set=network=a"});
    sluarun({"complete", "--set=job_id=1"});
    EXPECT_EQ(column(json({"status"}).at("runs"), "leases"), R"({"key":5})");
    std::string saved;
    ASSERT_TRUE(eventually([&] {
        return !(saved = column(json({"status"}).at("failed_calls"), "file")).empty() &&
               scratch.has(saved);
    }));
    EXPECT_EQ(column(first_call({"call", "switch.lua", "--replay", saved, "--live"}).at("output"),
                     "body"),
              "5");
    EXPECT_EQ(
        column(first_call({"call", "switch.lua", "slurm_switch_job_complete", "--lease", "key=8"})
                   .at("output"),
               "body"),
        "8");
    expect_refusal({"call", "switch.lua", "slurm_switch_job_complete", "--lease", "key"},
                   "whole number");
    service.signal(SIGTERM);
    service.wait();
}

TEST_F(DryTools, ATestCanGiveOrExpectTheSluid) {
    write_script("return 0, job.sluid");
    scratch.write("test.yaml", R"(cases:
  - {name: given, job: {sluid: s0000000000007}, expect: {jobinfo: s0000000000007}}
  - {name: made up, expect: {jobinfo: "${SLUID}"}}
  - {name: wrong, expect: {jobinfo: "${JOB_ID}"}})");
    EXPECT_EQ(column(json({"test", "test.yaml"}, 1).at("cases"), "passed"), "true true false");
}

TEST_F(DryTools, ATabOrANoBreakSpaceInAYamlFileIsNamed) {
    write_script("return 0");
    scratch.write("tab.yaml", "commands:\n\t- match: a\n");
    expect_refusal({"run", "switch.lua", "--mock=tab.yaml"}, "line 2: it is indented with a tab");
    for (const char* content :
         {"commands:\n\u00a0 - match: a\n", "commands:\n  - match:\u00a0a\n"}) {
        scratch.write("space.yaml", content);
        expect_refusal({"run", "switch.lua", "--mock=space.yaml"},
                       "line 2: it has a no-break space");
    }
}

} // namespace
} // namespace sluarun::test
