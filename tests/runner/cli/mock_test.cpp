// Traces, mocks, the bare environment, `sluarun test` and replay.
#include "tests/runner/cli/command_test.hpp"

#include <csignal>

namespace sluarun::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

namespace fs = std::filesystem;

class Mocks : public CommandTest {
protected:
    void setup(const std::string& body, const std::string& rest = "") const {
        scratch.write("switch.lua",
                      "function slurm_switch_job_start(job) " + body + " end\n" + rest);
    }

    /// The calls of a run under this mock.
    List mocked(const std::string& mock, int status = 0, Words words = {}) const {
        scratch.write("mock.yaml", mock);
        words.insert(words.begin(), {"run", "switch.lua", "--mock", "mock.yaml", "--trace"});
        return elements(json(words, status).at("calls"));
    }

    std::string jobinfo_under(const std::string& mock) const {
        return text(mocked(mock).at(0).at("jobinfo"));
    }
};

TEST_F(Mocks, ATraceListsEffectsThatReallyHappen) {
    setup(R"(os.execute("touch a") io.popen("echo \27"):read("a") io.open("a"):close()
             io.open("b", "a"):close() os.rename("b", "c") os.remove("a") return 0, 1)");
    const Value trace =
        elements(json({"run", "switch.lua", "--trace"}).at("calls")).at(0).at("trace");
    EXPECT_EQ(column(trace, "text"), "run touch a run echo \033 write b rename b to c remove a");
    EXPECT_TRUE(scratch.has("c") && !scratch.has("a"));
    const std::string shown = sluarun({"run", "switch.lua", "--trace"}).out;
    EXPECT_THAT(shown, HasSubstr("trace    write b (switch.lua:2)"));
    expect_80_plain_columns(shown);
}

TEST_F(Mocks, CommandsGetTheFirstAnswerThatFits) {
    setup(R"(local function ask(command)
                 local pipe = io.popen(command)
                 return ("%s %s %s %d"):format(pipe:read("a"), pipe:close())
             end
             return 0, {ask("touch x"), ask("touch x"), ask("ls [a]? *"), select(3, os.execute("touch y"))})");
    EXPECT_EQ(jobinfo_under(R"(commands:
                  - {match: "*", function: slurm_switch_job_complete, output: wrong}
                  - {match: touch x, times: 1, output: busy, status: 3}
                  - {match: 'ls [a]? \*', output: literal}
                  - {match: touch *, output: done})"),
              R"(["busy nil exit 3","done true exit 0","literal true exit 0",0])");
    EXPECT_FALSE(scratch.has("x") || scratch.has("y"));
}

TEST_F(Mocks, AHangingCommandRunsOutOfTime) {
    setup("os.execute('slow') return 0, 1");
    EXPECT_EQ(text(mocked("commands: [{match: slow, hang: true}]", 1, {"--timeout", "1"})
                       .at(0)
                       .at("ending")),
              "timed_out");
}

TEST_F(Mocks, CoveredFilesAreCopiesThatLastForTheRun) {
    scratch.write("token", "real");
    scratch.write("state.old", "real");
    setup(
        R"(io.open("state.new", "w"):write(io.lines("./token")()):close()
             assert(os.rename("state.new", "x/../state.kept"))
             io.open(os.tmpname(), "w"):close()
             return 0, {select(2, io.open("state.old")), (select(2, os.remove("state.old")))})",
        R"(function slurm_switch_job_complete() print(io.open("state.kept"):read("a")) return 0 end)");
    const List calls = mocked("files: [{path: token, content: fake}, {path: state.*}]");
    const std::string absent = "state.old: No such file or directory";
    EXPECT_EQ(calls.at(0).at("jobinfo"), Value(List{absent, absent}));
    EXPECT_EQ(column(calls.back().at("output"), "body"), "fake");
    EXPECT_TRUE(scratch.has("state.old") && !scratch.has("state.kept"));
}

TEST_F(Mocks, AModuleIsCannedOrWrittenInLua) {
    setup(R"(local http = require("http")
             return 0, {select(2, http.get("/a")), select(2, pcall(http.get, "/b")), require("math2").add(1)})");
    scratch.write("math2.stub",
                  "local _, data = ... return {add = function(n) return n + data end}");
    const Value call = mocked(R"(modules:
                  - {name: math2, file: math2.stub, data: 2}
                  - name: http
                    calls: [{name: get, match: "*/a*", returns: [null, 503]}, {name: get, error: down}])")
                           .at(0);
    EXPECT_EQ(text(call.at("jobinfo")), R"([503,"down",3])");
    EXPECT_EQ(column(call.at("trace"), "text"),
              R"(call http.get("/a") call http.get("/b") call math2.add(1))");
}

TEST_F(Mocks, WhatIsNotCoveredFailsTheRunWhereverItIsCaught) {
    scratch.write("kept", "real");
    scratch.write("native.so", "");
    scratch.write("mock.yaml", "files: [{path: covered}]");
    for (const std::string effect :
         {"os.execute, 'touch made'", "io.popen, 'touch made'", "io.open, 'made', 'w'",
          "io.open, 'kept', 'r+'", "io.output, 'made'", "os.remove, 'kept'",
          "os.rename, 'kept', 'covered'", "require, 'native'", "require, 'native.part'",
          "package.loadlib, './native.so', '*'"}) {
        const std::string attempt = "pcall(" + effect + ") ";
        for (const auto& [body, rest] :
             {std::pair(attempt, std::string()), std::pair(std::string(), attempt),
              std::pair(std::string(),
                        "function slurm_switch_block_job_complete() " + attempt + "end")}) {
            SCOPED_TRACE(body + rest);
            setup(body + "return 0, 1", "package.cpath = './?.so' " + rest);
            const Value report = json({"run", "switch.lua", "--mock", "mock.yaml"}, 1);
            EXPECT_EQ(elements(report.at("unmocked")).size(), 1U);
            EXPECT_FALSE(scratch.has("made"));
            EXPECT_EQ(scratch.read("kept"), "real");
        }
    }
    EXPECT_EQ(sluarun({"check", "switch.lua", "--mock", "mock.yaml"}).status, 1);
}

TEST_F(Mocks, AMockLiftsTheGuardOnARunningJob) {
    setup("return 0, 1");
    scratch.write("job.json", R"({"job_id": 5, "network": "x", "job_state": 1})");
    expect_refusal({"run", "switch.lua", "--job", "job.json"}, "still running");
    EXPECT_EQ(text(mocked("", 0, {"--job", "job.json"}).at(0).at("jobinfo")), "1");
}

TEST_F(Mocks, BareGivesADaemonsEnvironmentAndDirectory) {
    setup("return 0, {io.popen('pwd'):read(), os.getenv('SLURM_CONF') ~= nil}");
    const auto seen = [&](const Words& words) {
        return column(json(words).at("calls"), "jobinfo");
    };
    EXPECT_EQ(seen({"run", "switch.lua", "--steps", "0", "--bare"}), R"(["/",false] null)");
    EXPECT_THAT(seen({"run", "switch.lua"}),
                HasSubstr(scratch.folder().filename().string() + "\",true]"));
}

TEST_F(Mocks, ABadFileGetsOneLineThatSaysWhere) {
    setup("return 0, 1");
    const std::vector<std::pair<std::string, std::string>> mocks{
        {"comands: []", "unknown key 'comands'"},
        {"commands: [{output: x}]", "commands, entry 1: the key match is missing"},
        {"commands: [{match: x, output: 010}]", "output must be text"},
        {"commands: [{match: x, function: job_start}]", "ever called"},
        {"files: []\nfiles: []", "repeated"},
        {"files: [{path: '*', content: x}]", "cannot have a *"},
        {"modules: [{name: x}]", "exactly one of"},
        {"commands: [", "line 1"}};
    for (const auto& [content, cause] : mocks)
        expect_refusal({"run", "switch.lua", "--mock", scratch.write("bad.yaml", content)}, cause);
    const std::vector<std::pair<std::string, std::string>> tests{
        {"cases: []", "no cases"},
        {"cases: [{name: a}, {name: b, expect: {jobnfo: 1}}]", "case 2: expect: unknown key"},
        {"cases: [{name: a, mock: }]", "mock must be a path or a mapping"},
        {"cases: [{name: a, job: {nodelist: x}}]", "nodelist"},
        {"cases: [{name: a, settings: {timeout: soon}}]", "timeout"}};
    for (const auto& [content, cause] : tests)
        expect_refusal({"test", scratch.write("bad.yaml", content)}, cause);
}

class TestFiles : public Mocks {
protected:
    TestFiles() {
        setup(R"(print("hello " .. job.name)
                 return 0, {vni = tonumber(io.popen("take " .. job.network):read("a")), home = os.getenv("POOL")})",
              R"(function slurm_switch_step_init(step, info) return 0, {VNI = info.vni} end
                 function slurm_switch_job_complete(job, info) return os.execute("free") and 0 or job.nope or -1 end)");
    }

    std::string file(const std::string& cases) const {
        return scratch.write("test.yaml", R"(
job: {network: blue, name: one}
mock: {commands: [{match: take *, output: "7"}, {match: free}]}
expect: {warnings: [unknown-job-field]}
cases:
)" + cases);
    }
};

TEST_F(TestFiles, CasesAddToTheFilesDefaults) {
    const Value report = json({"test", "--strict", file(R"(
  - name: all that can be expected
    job: {name: two}
    environment: {POOL: "${SCRATCH}/pool"}
    expect:
      jobinfo: {vni: 7, home: /*/pool}
      env: {VNI: 7}
      calls: [slurm_switch_job_start, "*_init", {function: "*_complete", code: 0}]
      commands: [take blue, free]
      trace: [run take *, run free]
      output: [hello two]
  - {name: own mock first, mock: {commands: [{match: free, status: 1}]}, expect: {nodes: drained}}
  - {name: one call, call: slurm_switch_step_init, jobinfo: {vni: 9}, expect: {env: {VNI: 9}, warnings: []}}
)")});
    EXPECT_EQ(text(report.at("passed")), "3");
}

TEST_F(TestFiles, EachWrongExpectationShowsAsADifference) {
    const std::vector<std::pair<std::string, std::string>> wrong{
        {"expect: {job: failed}", "- \"failed\"\n+ \"ran\"\n"},
        {"mock: {commands: [{match: free, status: 1}]}", "- \"released\"\n+ \"drained\"\n"},
        {"expect: {jobinfo: {vni: 8}}", "- vni: 8\n+ vni: 7\n"},
        {"expect: {jobinfo: null}", "- null\n+ {\"vni\":7}\n"},
        {"expect: {env: {}}", "+ VNI: \"7\"\n"},
        {"expect: {calls: ['*start', '*complete']}", "+ slurm_switch_step_init\n"},
        {"expect: {commands: [take red, free]}", "- take red\n+ take blue\n  free\n"},
        {"expect: {trace: []}", "+ run take blue\n"},
        {"expect: {output: [bye]}", "- bye\n+ hello one\n"},
        {"expect: {warnings: []}", "+ unknown-job-field"},
        {"drill: true, mock: {commands: [{match: take *, times: 1, output: '8'}]}",
         "alone is torn down"}};
    std::string cases;
    for (const auto& [keys, lines] : wrong)
        cases += "  - {name: a, " + keys + "}\n";
    const List results = elements(json({"test", file(cases)}, 1).at("cases"));
    ASSERT_EQ(results.size(), wrong.size());
    for (std::size_t index = 0; index < wrong.size(); ++index)
        EXPECT_THAT(column(results[index].at("differences"), "lines"),
                    HasSubstr(wrong[index].second));
}

TEST_F(TestFiles, FailuresReachTheTerminalAndJunit) {
    const Finished finished = sluarun({"test", "--junit", "out.xml", file(R"(
  - {name: good}
  - {name: "<bad> & \e", expect: {jobinfo: 1}}
  - {name: broken, script: absent.lua}
)")});
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.out, AllOf(HasSubstr("ok       good"), HasSubstr("2 of 3 cases failed")));
    EXPECT_THAT(scratch.read("out.xml"), AllOf(HasSubstr(R"(tests="3" failures="1" errors="1")"),
                                               HasSubstr("&#60;bad&#62; &#38; \\")));
}

TEST_F(Mocks, CasesRunAtTheSameTime) {
    setup("os.execute('touch ' .. job.name .. '; until [ -e a -a -e b ]; do sleep 0.01; done') "
          "return 0, 1");
    scratch.write("a.yaml", "cases: [{name: a, job: {name: a}}]");
    scratch.write("b.yaml", "cases: [{name: b, job: {name: b}}]");
    EXPECT_EQ(text(json({"test", "a.yaml", "b.yaml", "--parallel", "2"}).at("passed")), "2");
}

class Replay : public Mocks {
protected:
    void serve() {
        if (service) {
            service->signal(SIGTERM);
            EXPECT_EQ(service->wait().status, 0);
        }
        service.emplace(launch({"serve", "switch.lua", "--state-dir", "state"}));
        ASSERT_TRUE(
            eventually([&] { return sluarun({"status", "--state-dir", "state"}).status == 0; }));
    }

    int ask(const std::string& command, int job, const std::string& name = "x") const {
        return sluarun({command, "--state-dir", "state", "--set", "network=x", "--set",
                        "name=" + name, "--set", "job_id=" + std::to_string(job)})
            .status;
    }

    List failed_calls_up_to(int job) const {
        List calls;
        EXPECT_TRUE(eventually([&] {
            calls = elements(json({"status", "--state-dir", "state"}).at("failed_calls"));
            return !calls.empty() && calls.back().at("job_id") == job;
        }));
        return calls;
    }

    void TearDown() override {
        service->signal(SIGTERM);
        service->wait();
    }

    std::optional<Program> service;
};

TEST_F(Replay, AFailedCallRunsAgainWithItsInputAndANewSluid) {
    setup("if job.job_id == 2 then return -1, job.name end return 0, {key = '\\255'}",
          "function slurm_switch_job_complete(job, info) error(info.key:byte() .. ' ' .. "
          "job.sluid) end");
    serve();
    EXPECT_EQ(ask("start", 1), 0);
    EXPECT_EQ(ask("start", 2, "odd"), 1);
    EXPECT_EQ(ask("complete", 1), 1);
    const List calls = failed_calls_up_to(1);
    ASSERT_EQ(column(calls, "function"), "slurm_switch_job_start slurm_switch_job_complete");
    const std::string teardown = text(calls[1].at("file"));
    EXPECT_EQ(fs::status(teardown).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    EXPECT_THAT(sluarun({"status", "--state-dir", "state"}).out, HasSubstr(teardown));

    expect_refusal({"call", "switch.lua", "--replay", teardown}, "add --mock or --live");
    expect_refusal({"call", "switch.lua", "--live", "--replay", "switch.lua"}, "switch.lua: ");
    const Value again = json({"call", "switch.lua", "--live", "--replay", teardown}, 1);
    EXPECT_NE(again.at("sluid"), calls[1].at("sluid"));
    EXPECT_THAT(column(again.at("calls"), "message"), HasSubstr("255 " + text(again.at("sluid"))));
    const Words replay_setup{"call",      "switch.lua", "--mock",
                             "/dev/null", "--replay",   text(calls[0].at("file"))};
    EXPECT_EQ(column(json(replay_setup, 1).at("calls"), "message"), "odd");
}

TEST_F(Replay, OnlyTheLatestAreKeptEvenAcrossARestart) {
    setup("return -1");
    for (int job = 1; job <= 34; ++job) {
        if (job == 1 || job == 20)
            serve();
        EXPECT_EQ(ask("start", job), 1);
    }
    const List calls = failed_calls_up_to(34);
    EXPECT_EQ(calls.size(), 32U);
    EXPECT_EQ(text(calls.at(0).at("job_id")), "3");
    EXPECT_TRUE(eventually([&] {
        return std::distance(fs::directory_iterator(scratch.path("state/failed")), {}) == 32;
    }));
}

} // namespace
} // namespace sluarun::test
