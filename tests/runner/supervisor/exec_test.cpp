#include "tests/runner/supervisor/tool_test.hpp"

namespace sluarun::test {
namespace {

using ::testing::HasSubstr;
using Exec = ToolTest;

TEST_F(Exec, WordsReachTheProgramAsTheyAreAndItsStatusAndOutputComeBack) {
    EXPECT_EQ(values_of(R"x(sluarun.exec({"printf", "%s|", "a b", "$(id); '", "", 7}))x"),
              R"x([{"code":0,"stderr":"","stdout":"a b|$(id); '||7|"}])x");
    EXPECT_EQ(
        values_of(R"(sluarun.exec({"sh", "-c", "cat; echo $A,$HOME,${PATH:+path} >&2; exit 3"},
                                        {stdin = "in", env = {A = 1, HOME = false}}))"),
        R"([{"code":3,"stderr":"1,,path\n","stdout":"in"}])");
}

TEST_F(Exec, MegabytesOfAnyBytesPassBothWaysWhetherTheProgramReadsOrNot) {
    EXPECT_EQ(
        values_of(
            R"(sluarun.exec({"cat"}, {stdin = ("\0\255"):rep(4e6)}).stdout == ("\0\255"):rep(4e6),
                           sluarun.exec({"true"}, {stdin = ("x"):rep(4e6)}).code)"),
        "[true,0]");
}

TEST_F(Exec, WhatGivesNoExitStatusGivesAReason) {
    EXPECT_EQ(values_of("sluarun.exec({'absent'})"),
              R"(["nil","cannot run 'absent': No such file or directory"])");
    EXPECT_EQ(values_of("sluarun.exec({'sh', '-c', 'kill -9 $$'})"),
              R"(["nil","'sh' was killed by signal 9"])");
    EXPECT_EQ(values_of("sluarun.exec({'yes'})"),
              R"(["nil","'yes' wrote more than the limit of 16 MiB"])");
    EXPECT_EQ(values_of("sluarun.exec({'sh', '-c', 'sleep 1000; :'}, {timeout = 0.2})"),
              R"(["nil","'sh' timed out after 0.2 s"])");
}

TEST_F(Exec, ItsTimeoutEndsBeforeTheCallsAndADaemonIsNotWaitedFor) {
    EXPECT_EQ(values_of("sluarun.exec({'sh', '-c', 'sleep 1000 & echo up'}).stdout"),
              R"(["up\n"])");
    options.settings.timeout = std::chrono::seconds(10);
    EXPECT_THAT(values_of("sluarun.exec({'sleep', '1000'}, {timeout = 99})"),
                HasSubstr(R"(["nil","'sleep' timed out after )"));
}

TEST_F(Exec, BadArgumentsAreNamed) {
    expect_errors(
        {{"sluarun.exec('ls -l')", "#1 to 'exec' (argv: a list of words expected, got string)"},
         {"sluarun.exec({})", "argv[1] must be a string or a number, not nil"},
         {"sluarun.exec({'a', job.comment, 'c'})", "argv[2] must be a string or a number, not nil"},
         {"sluarun.exec({'a\\0'})", "argv[1] has a NUL byte"},
         {"sluarun.exec({'a', timeout = 1})", "argv has the key 'timeout'"},
         {"sluarun.exec({'a'}, {timout = 1})",
          "unknown key 'timout'; the keys are stdin, env, timeout"},
         {"sluarun.exec({'a'}, {timeout = 0/0})", "timeout must be more than 0"},
         {"sluarun.exec({'a'}, {stdin = {}})", "stdin must be a string, not a table"},
         {"sluarun.exec({'a'}, {env = {'A=1'}})", "env must have names as its keys"},
         {"sluarun.exec({'a'}, {env = {A = {}}})", "env['A'] must be"}});
}

} // namespace
} // namespace sluarun::test
