// What dry runs make of sluarun.LATER, sluarun_health and an outage.
#include "protocol/base/text.hpp"
#include "tests/runner/cli/command_test.hpp"

namespace sluarun::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class OutageDrill : public CommandTest {
protected:
    void write_script(const char* setup, const char* teardown, const char* health) const {
        scratch.write("switch.lua",
                      formatted("function ask() return os.execute('true') and 0 or -1 end\n"
                                "function slurm_switch_job_start() {}, 1 end\n"
                                "function slurm_switch_job_complete() {} end\n"
                                "function sluarun_health() {} end\n",
                                setup, teardown, health));
    }

    std::string drill(const char* setup, const char* teardown, const char* health) const {
        write_script(setup, teardown, health);
        const Value report = *parse_json(sluarun({"run", "switch.lua", "--drill", "--json"}).out);
        const Value outage = elements(report.at("drills")).at(7);
        return text(outage.at("verdict")) + ' ' + text(outage.at("message"));
    }

    const char* const heeds = "return ask()";
    const char* const ignores = "ask() return 0";
};

TEST_F(OutageDrill, PassesAScriptThatHeedsItsCommandsAndNamesEachFunctionThatDoesNot) {
    EXPECT_EQ(drill(heeds, heeds, heeds), "survived null");
    EXPECT_THAT(drill(ignores, heeds, heeds), StartsWith("failed the setup succeeded"));
    EXPECT_THAT(drill(heeds, ignores, heeds), StartsWith("failed the teardown succeeded"));
    EXPECT_THAT(drill(heeds, heeds, ignores), StartsWith("failed sluarun_health returned 0"));
    EXPECT_THAT(drill(heeds, heeds, "return true"),
                StartsWith("failed sluarun_health finds fault"));
    EXPECT_THAT(drill("return 0", "return 0", "return 0"), StartsWith("skipped"));
}

TEST_F(OutageDrill, ADryRunRepeatsACallThatAsksForLater) {
    write_script("return sluarun.attempt == 1 and sluarun.LATER or 0", heeds, heeds);
    const Finished finished = sluarun({"run", "switch.lua", "--strict"});
    EXPECT_EQ(finished.status, 0);
    EXPECT_THAT(finished.out, HasSubstr("returned sluarun.LATER"));
    EXPECT_THAT(finished.out, HasSubstr("slurm_switch_job_start, attempt 2"));
}

TEST_F(OutageDrill, CheckSuggestsHealthWithoutFailingAStrictCheck) {
    write_script(heeds, heeds, heeds);
    EXPECT_EQ(text(json({"check", "switch.lua"}).at("suggestions")), "[]");
    scratch.write("switch.lua", "function slurm_switch_job_start() return 0 end\n"
                                "function slurm_switch_job_complete() return 0 end");
    EXPECT_EQ(column(json({"check", "switch.lua", "--strict"}).at("suggestions"), "function"),
              "sluarun_health");
}

} // namespace
} // namespace sluarun::test
