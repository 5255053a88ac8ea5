// `sluarun call`, `check` and `decode`, and the help and the refusals of the command line.
#include "protocol/base/limits.hpp"
#include "tests/runner/cli/dry_run_test.hpp"

namespace sluarun::test {
namespace {

using ::testing::HasSubstr;

TEST_F(DryRun, CallRunsOneFunctionAndNothingElse) {
    EXPECT_THAT(sluarun({"call", "switch.lua", "slurm_switch_job_start"}).out,
                HasSubstr("No teardown was run"));
    json({"call", "switch.lua", "slurm_switch_job_complete", "--jobinfo", R"({"vni": 7})"});
    EXPECT_EQ(trace(), "setup;teardown 7;");

    script(std::string(blocks) + "function sluarun_inventory() return -1 end");
    const Value asked = json({"call", "switch.lua", "slurm_switch_block_job_complete"});
    EXPECT_EQ(column(asked.at("calls"), "answer"), "true");
    EXPECT_EQ(column(json({"call", "switch.lua", "sluarun_inventory"}, 1).at("calls"), "code"),
              "-1");
}

TEST_F(DryRun, CheckListsTheFunctionsAndTheAnswersOrWhyItCannot) {
    scratch.write("switch.lua", std::string(blocks) + "function slurm_switch_job_start() end");
    const Value report = json({"check", "switch.lua"});
    EXPECT_EQ(text(report.at("functions")),
              R"(["slurm_switch_job_start","slurm_switch_block_job_complete"])");
    EXPECT_EQ(report.at("block_job_complete"), Value(true));
    EXPECT_EQ(report.at("setup_special_steps"), Value(false));
    EXPECT_THAT(sluarun({"check", "switch.lua"}).out, HasSubstr("line 1, answer true"));

    script("not Lua");
    EXPECT_THAT(text(json({"check", "switch.lua"}, 1).at("message")), HasSubstr("switch.lua:9:"));
    EXPECT_EQ(column(json({"run", "switch.lua"}, 1).at("calls"), "ending"), "load_failed");
    scratch.write("switch.lua", "");
    EXPECT_EQ(json({"check", "switch.lua"}, 1).at("ok"), Value(false));
}

TEST_F(DryRun, DecodeShowsAResponseEvenIfItsLinesWereBroken) {
    const std::string expected = R"({"teardown_needed":false,"jobinfo":{"vni":1024}})";
    EXPECT_EQ(text(object_from(sluarun({"decode", "AAEFAQN2bmkJBAA="}), 0)), expected);
    EXPECT_EQ(text(json({"decode", "-"}, 0, "AAEFAQN2\r\nbmkJBAA=\r\n")), expected);
}

TEST_F(DryRun, BadInputGetsOneLineThatNamesTheCause) {
    scratch.write("broken.json", "{\"jobs\": [");
    scratch.write("bad.conf", "timeot = 5\n");
    std::filesystem::resize_file(scratch.write("huge.lua", ""), max_script_bytes + 1);
    const std::vector<std::pair<Words, std::string>> mistakes{
        {{}, "command"},
        {{"rnu"}, "'rnu' is not a command; did you mean run?"},
        {{"switch.lua"}, "sluarun run SCRIPT"},
        {{"--strict", "run"}, "the command comes first"},
        {{"run", "", "--script", "switch.lua"}, "SCRIPT"},
        {{"run", "switch.lua", "--mock=", "--strict"}, "--mock: the file name is empty"},
        {{"call", "switch.lua", "slurm_switch_job_complete", "--jobinfo", ""}, "--jobinfo"},
        {{"run"}, "no script"},
        {{"run", "absent.lua"}, "absent.lua: No such file"},
        {{"check", "."}, "Is a directory"},
        {{"check", "/dev/null"}, "not a file"},
        {{"check", "huge.lua"}, "16 MiB"},
        {{"run", "switch.lua", "--tiemout", "5"}, "'--tiemout'; did you mean --timeout?"},
        {{"run", "switch.lua", "more\n"}, "'more\\n'"},
        {{"run", "switch.lua", "--timeout", "soon"}, "--timeout must be"},
        {{"run", "switch.lua", "--steps", "-1"}, "--steps must be"},
        {{"run", "switch.lua", "--config", "bad.conf"}, "bad.conf:1"},
        {{"run", "switch.lua", "--job", "broken.json"}, "broken.json: "},
        {{"run", "switch.lua", "--job", ""}, "--job"},
        {{"run", "switch.lua", "--job-id", "5"}, "--job FILE"},
        {{"run", "switch.lua", "--set", "colour=red"}, "colour"},
        {{"call", "switch.lua"}, "FUNCTION"},
        {{"call", "switch.lua", "hang"}, "slurm_switch_step_postfini"},
        {{"call", "switch.lua", "slurm_switch_job_complete", "--jobinfo", "{"}, "--jobinfo"},
        {{"call", "switch.lua", "job_start"}, "did you mean slurm_switch_job_start?"},
        {{"run", "switch.lua", "--job", "4711"}, "scontrol show job 4711"},
        {{"test", "switch.lua"}, "not a script"},
        {{"test", "."}, "./test.yaml: No such file"},
        {{"decode", "@@@@"}, "base64"},
        {{"decode", "AAEF"}, "not a setup's response"},
    };
    for (const auto& [words, cause] : mistakes)
        expect_refusal(words, cause);
    EXPECT_THAT(sluarun({"run", "switch.lua", "--timeout"}).err,
                HasSubstr("--timeout needs a value"));
    EXPECT_EQ(trace(), "");
}

TEST_F(DryRun, HelpFitsATerminalAndSaysThatCommandsReallyRun) {
    for (const std::string command : {"check", "run", "call", "test", "decode", "serve", "start",
                                      "complete", "status", "retry", "forget", "reconcile"}) {
        const Finished help = sluarun({command, "--help"});
        EXPECT_EQ(help.status, 0);
        EXPECT_THAT(help.out, HasSubstr("sluarun " + command));
        expect_80_plain_columns(help.out);
    }
    EXPECT_THAT(sluarun({"--help"}).out, HasSubstr("really run"));
    EXPECT_THAT(sluarun({"run", "--help"}).out, HasSubstr("really run"));
    EXPECT_THAT(sluarun({"--version"}).out, ::testing::MatchesRegex("sluarun [0-9.]+\n"));
}

} // namespace
} // namespace sluarun::test
