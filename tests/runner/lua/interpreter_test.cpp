// Loading a script, calling it, reading its results, and ending it.
#include "tests/runner/lua/script.hpp"

#include <set>

namespace sluarun::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::ExitedWithCode;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using namespace switch_function;

Outcome run(std::string_view function, std::string_view body) {
    return Script(defining(function, body)).call(function);
}

/// What luac would write.
std::string bytecode_of(std::string_view source) {
    std::string bytes;
    Script script(defining(inventory, "return 0, {string.dump(load(a)):byte(1, -1)}"));
    const Outcome outcome = script.call(inventory, {Value(source)});
    for (const Value& byte : *outcome.value.as<List>())
        bytes.push_back(static_cast<char>(*byte.as<std::int64_t>()));
    return bytes;
}

TEST(Loading, AcceptsWhatLuaLoadsFromAFile) {
    const std::string source = "function f() return 7 end";
    for (const std::string& text : {source + "\r\n", bytecode_of(source)})
        for (const char* preamble : {"", "\xEF\xBB\xBF", "#!/bin/lua\n", "\xEF\xBB\xBF# x\r\n"})
            EXPECT_EQ(Script(preamble + text).call("f").code, 7) << preamble;
    for (const char* text : {"", "#", "return", "return 0.9", "return false", "return 'x', 1"})
        EXPECT_EQ(Script(text).call("f").ending, Ending::undefined) << text;
}

TEST(Loading, EachFailureHasItsOwnMessageAndIsGivenToEveryCall) {
    for (const auto& [text, message] : Examples{
             {"#!lua\nif", "switch.lua:2: unexpected symbol"},
             {"\nerror('no token')", "switch.lua:2: no token\nstack traceback:"},
             {"return 1", "switch.lua: returned 1 on load"},
             {"return ' -2.5 '", "switch.lua: returned -2 on load"},
             {"\x1bLua", "switch.lua: bad binary format"},
         }) {
        Script script(text);
        for (const std::string_view function : {job_start, std::string_view()}) {
            const Outcome outcome = script.call(function);
            EXPECT_EQ(outcome.ending, Ending::load_failed) << text;
            EXPECT_THAT(outcome.message, StartsWith(message));
            EXPECT_EQ(outcome.response, function.empty() ? "" : "AAA=");
        }
    }
}

TEST(Loading, TheTopLevelOfTheLastScriptRunsOnceAtTheFirstCall) {
    Script script("syntax error");
    script.interpreter.compile("b.lua", "print(...) n = 0 function f() n = n + 1 return n end");
    EXPECT_THAT(script.lines, IsEmpty());
    EXPECT_EQ(script.call("f").code, 1);
    EXPECT_EQ(script.call("f").code, 2);
    EXPECT_THAT(script.lines, ElementsAre("info "));
}

TEST(Loading, ACallWithoutANameListsTheFunctions) {
    EXPECT_EQ(Script("x = 1\nfunction b() end\nlocal function c() end\nfunction print() end\n"
                     "alias = os.time d = setmetatable({}, {__call = c}) _G[1] = c")
                  .call("")
                  .value,
              Value(Dictionary{{"alias", 0}, {"b", 2}, {"d", 0}, {"print", 4}}));
    EXPECT_EQ(Script("").call("").value, Value(Dictionary()));
}

TEST(Loading, AFinalizerThatAddsGlobalsHidesNoFunction) {
    Script script(R"(
        for n = 1, 200 do _G["f" .. n], _G["text" .. n] = function() end, "" end
        local count = 0
        local function arm()
            setmetatable({}, {__gc = function()
                for _ = 1, 100 do count = count + 1; _G["added" .. count] = true end
                if count < 50000 then arm() end
            end})
        end
        collectgarbage("incremental", 1, 1000, 40)
        collectgarbage()
        arm())");
    const Outcome outcome = script.call("");
    ASSERT_EQ(outcome.message, "");
    EXPECT_EQ(outcome.value.as<Dictionary>()->size(), 200U);
}

TEST(Results, TheCodeIsReadAsSlurmReadsIt) {
    constexpr int lowest = std::numeric_limits<std::int32_t>::min();
    const std::vector<std::pair<const char*, std::optional<int>>> codes{
        {"0.9", 0},    {"-0.9", 0},     {"11.7", 11},        {"' 11 '", 11},
        {"'0xb'", 11}, {"0/0", lowest}, {"1 << 31", lowest}, {"(1 << 31) - 1", ~lowest},
        {"", {}},      {"true", {}},    {"{}", {}},          {"'ok'", {}}};
    for (const auto& [expression, code] : codes)
        EXPECT_EQ(run("f", formatted("return {}", expression)).code, code) << expression;
    for (const char* expression : {"0", "''", "true"})
        EXPECT_TRUE(run(block_job_complete, formatted("return {}", expression)).truthy);
    for (const char* expression : {"", "nil, true", "false"})
        EXPECT_FALSE(run(block_job_complete, formatted("return {}", expression)).truthy);
}

TEST(Results, EverySetupHasAResponse) {
    for (const auto& [body, response] : Examples{
             {"return 0, {vni = 1024}, 'extra'", "AAEFAQN2bmkJBAA="},
             {"return 0", "AAA="},
             {"return -1, {}", "AAECAA=="},
             {"return nil, false", "AAEOAA=="},
             {"return 0, print", "AQA="},
             {"return 1, print", "AAA="},
             {"error('x')", "AAA="},
         })
        EXPECT_EQ(run(job_start, body).response, response) << body;
    EXPECT_EQ(Script("").call(job_start).response, "AAA=");
}

TEST(Results, AFailureKeepsItsReason) {
    for (const std::string_view function : {job_start, job_complete, step_init, step_postfini}) {
        for (const char* code : {"-1", "nil", "slurm.EAGAIN"})
            EXPECT_EQ(run(function, formatted("return {}, 'why'", code)).message, "why");
        EXPECT_EQ(run(function, "return 0, 'why'").message, "");
    }
}

TEST(Results, ACodeThatSlurmDoesNotEnforceIsLogged) {
    const auto notices = [](std::string_view function, std::string_view body) {
        Script script(defining(function, body));
        script.call(function);
        return script.lines;
    };
    EXPECT_THAT(notices(job_complete, "return 2"),
                ElementsAre("error slurm_switch_job_complete: reported failure (2), Not enforced"));
    EXPECT_THAT(notices(job_complete, "return false"), ElementsAre(HasSubstr("assuming success")));
    EXPECT_THAT(notices(job_complete, "return 11"), IsEmpty());
    EXPECT_THAT(notices(step_preinit, "return 11"), ElementsAre(HasSubstr("(11), Not enforced")));
    EXPECT_THAT(notices(job_start, ""), ElementsAre(HasSubstr("non-numeric return code")));
    EXPECT_THAT(notices(step_init, "return 0, 5"), ElementsAre(HasSubstr("vars, got: number")));
    EXPECT_THAT(notices(step_init, "return 0"), IsEmpty());
}

TEST(Results, TheEnvironmentIsSortedAndWhatCannotBeSetIsLogged) {
    Script script(defining(step_init, R"(return -1, {
        F = 42.0, E = 42, D = false, C = true, B = '', A = 1e100,
        'unnamed', T = {}, [''] = 1, ['a=b'] = 1, ['a\0'] = 1, N = 'a\0', L = ('x'):rep(1 << 17)})"));
    EXPECT_EQ(step_environment(script.call(step_init)),
              (Environment{
                  {"A", "1e+100"}, {"B", ""}, {"C", "1"}, {"D", {}}, {"E", "42"}, {"F", "42.0"}}));
    EXPECT_THAT(script.lines, AllOf(testing::SizeIs(7), testing::Each(HasSubstr("skipped"))));
}

TEST(Results, TheEnvironmentFitsInAMessage) {
    const Outcome outcome = run(step_init, "local t, long = {}, ('x'):rep(100000) "
                                           "for i = 1, 200 do t['V' .. i] = long end return 0, t");
    EXPECT_EQ(step_environment(outcome).size(), 4 * mebibyte / 100000);
}

TEST(Errors, EachSaysWhereItHappened) {
    for (const auto& [body, message] : Examples{
             {"error('x')", "x"},
             {"error('x', 0)", "x"},
             {"error(5)", "5"},
             {"error()", "Lua function execution failed due to runtime error (it raised a nil)"},
             {"error(setmetatable({}, {__tostring = function() return 'x' end}))", "x"},
             {"return 1 + f()", "stack overflow"},
         }) {
        const Outcome outcome = run("f", body);
        EXPECT_EQ(outcome.ending, Ending::error) << body;
        EXPECT_FALSE(outcome.out_of_memory) << body;
        EXPECT_THAT(outcome.message,
                    AllOf(StartsWith(formatted("switch.lua:1: {}\nstack traceback:\n", message)),
                          HasSubstr("in function 'f'")));
    }
}

TEST(Errors, ALongOneIsCutAndKeepsItsTraceback) {
    EXPECT_THAT(run("f", "error(('x'):rep(1 << 20))").message,
                AllOf(testing::SizeIs(testing::Le(64 * kibibyte)), HasSubstr("x...\nstack trace")));
}

TEST(Errors, OnlyNilIsUndefined) {
    Script script("f = false g = setmetatable({}, {__call = function() return 3 end})");
    const Outcome outcome = script.call("f");
    EXPECT_EQ(outcome.ending, Ending::error);
    EXPECT_EQ(outcome.message, "attempt to call a boolean value (global 'f')");
    EXPECT_EQ(script.call("g").code, 3);
}

TEST(Memory, TheLimitEndsACallAndLeavesTheStateUsable) {
    for (const char* hog :
         {"local t = {} while true do t = {t} end", "return ('x'):rep(1 << 30)",
          "sluarun.hostlist('n[1-60000]')", "slurm.from_json(('[' .. ('[],'):rep(50000) .. '1]'))",
          "error(select(2, pcall(string.rep, 'x', 1 << 30)))"}) {
        Script script(defining("f", hog) + " function g() return #('x'):rep(9999) end", mebibyte);
        const Outcome outcome = script.call("f");
        EXPECT_EQ(outcome.ending, Ending::error) << hog;
        EXPECT_TRUE(outcome.out_of_memory) << hog;
        EXPECT_THAT(outcome.message, HasSubstr("not enough memory (the memory-limit is 1 MiB)"));
        EXPECT_EQ(script.call("g").code, 9999);
    }
}

TEST(Memory, OnlyTheLimitCountsAsRunningOut) {
    EXPECT_FALSE(run("f", "error('not enough memory', 0)").out_of_memory);
    EXPECT_EQ(Script("function f() for i = 1, 1e5 do local _ = {i} end return 0 end", mebibyte)
                  .call("f")
                  .code,
              0);
    EXPECT_TRUE(Script("x = ('x'):rep(1 << 21)", mebibyte).call("f").out_of_memory);
    EXPECT_TRUE(
        Script("function f() end", mebibyte).call("f", {std::string(mebibyte, 'x')}).out_of_memory);
}

TEST(Memory, ItCanRunOutAtAnyPointOfACall) {
    constexpr std::string_view text = R"(
        local filler
        function fill(room)
            filler = nil
            collectgarbage()
            local spare = ('x'):rep(room)
            for size = 16, 0, -1 do
                pcall(function() while true do filler = {filler, ('x'):rep(1 << size)} end end)
            end
            return #spare
        end
        function slurm_switch_job_start(job)
            slurm.log_info('%s', job.nodes)
            return 0, slurm.from_yaml(slurm.to_json(sluarun.hostlist(job.nodes)))
        end)";
    JobRecord job;
    job.set("nodes", "n[1-40]");
    job.set("comment", std::string(2000, 'x'));
    std::set<bool> seen;
    for (int room = 0; room < 8000; room += 40) {
        Script script(text, 256 * kibibyte);
        script.call("fill", {Value(room)});
        const Outcome outcome = script.call(setup_invocation(job));
        EXPECT_NE(judge_setup(outcome).succeeded, outcome.out_of_memory) << outcome.message;
        seen.insert(outcome.out_of_memory);
        script.interpreter.close();
    }
    EXPECT_THAT(seen, ElementsAre(false, true));
}

TEST(Children, ATrivialCallStartsNoCollection) {
    Script script("local weak = setmetatable({{}}, {__mode = 'v'}) "
                  "function f(job) print(job.nodes) return #weak end");
    EXPECT_EQ(script.call("f", {JobRecord()}).code, 1);
}

TEST(Children, EachHasItsOwnRandomNumbers) {
    Script script(defining(inventory, "return 0, math.random(0)"));
    std::set<std::int64_t> numbers;
    for (int child = 0; child < 3; ++child) {
        script.interpreter.compile("switch.lua", "math.randomseed(1)");
        script.call("");
        script.interpreter.compile("switch.lua", defining(inventory, "return 0, math.random(0)"));
        script.interpreter.enter_child(script);
        numbers.insert(*script.call(inventory).value.as<std::int64_t>());
    }
    EXPECT_EQ(numbers.size(), 3);
}

TEST(Closing, RunsEveryFinalizerOnceAndFlushesFiles) {
    const std::string path = formatted("{}sluarun-{}", testing::TempDir(), ::getpid());
    Script script(R"(
        local function finalized(action) return setmetatable({}, {__gc = action}) end
        function f(path)
            file = io.open(path, 'w'):write('body')
            first = finalized(function() file:write(' and end') print('first') end)
            second = finalized(function() print('second') error('ignored') end)
        end)");
    script.call("f", {path});
    script.interpreter.close();
    EXPECT_THAT(script.lines, ElementsAre("info second", "info first"));
    EXPECT_EQ(evaluate("return io.open(a):read('a'), os.remove(a)", {path}), "body and end\ttrue");
}

TEST(ExitDeathTest, ReportsTheStatusThatAProcessWouldHave) {
    const std::vector<std::pair<const char*, int>> statuses{
        {"", 0}, {"true", 0}, {"false", 1}, {"slurm.EAGAIN", 11}, {"267", 11}, {"-1", 255}};
    for (const auto& [argument, status] : statuses)
        EXPECT_EXIT(run("f", formatted("pcall(function() os.exit({}) end)", argument)),
                    ExitedWithCode(status), "exited: switch.lua:1: called os.exit");
    expect_errors({{"os.exit('x')", "number expected"}});
}

TEST(ExitDeathTest, FlushesFilesAndRunsFinalizersOnlyIfAsked) {
    const std::string setup = "io.stderr:setvbuf('full') io.stderr:write('<body') "
                              "x = setmetatable({}, {__gc = function() io.stderr:write('>') end}) ";
    EXPECT_EXIT(run("f", setup + "os.exit(3)"), ExitedWithCode(3), "<body.exited");
    EXPECT_EXIT(run("f", setup + "coroutine.wrap(os.exit)(3, true)"), ExitedWithCode(3), "<body>");
}

TEST(ExitDeathTest, FromAFinalizerWhileClosingReportsTheCallsOwnOutcome) {
    Script script("x = setmetatable({}, {__gc = function() os.exit(4, true) end})");
    script.call("");
    EXPECT_EXIT(script.interpreter.close({.ending = Ending::returned, .code = 7}),
                ExitedWithCode(7), "returned");
}

} // namespace
} // namespace sluarun::test
