// Each way in which a function can end gets the verdict that it would get in Slurm.
#include "protocol/base/json.hpp"
#include "tests/support/host_test.hpp"

#include <gmock/gmock.h>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum Ending;

constexpr const char* blocking = "function slurm_switch_block_job_complete() return true end";

// Kills the child itself: the shell's parent.
#define CRASH "os.execute('kill -SEGV $PPID; sleep 100')"

template <typename Row>
class RowTest : public HostTest, public ::testing::WithParamInterface<Row> {};

template <typename Row>
std::string row_name(const ::testing::TestParamInfo<Row>& info) {
    return info.param.name;
}

struct SetupRow {
    const char* name;
    const char* body;
    Ending ending;
    int code;
    const char* jobinfo;
    bool teardown;
    const char* response;
    const char* message = "";
};

using JobStart = RowTest<SetupRow>;

TEST_P(JobStart, GetsSlurmsVerdict) {
    const SetupRow& row = GetParam();
    options.settings.timeout = row.ending == timed_out ? 1s : options.settings.timeout;
    open_with(row.body, "note('teardown', jobinfo and 'jobinfo') return 0");
    const auto pending = start(make_job(5));
    const StartResult result = pending.get();
    EXPECT_EQ(result.ending, row.ending);
    EXPECT_EQ(result.code, row.code);
    EXPECT_EQ(result.jobinfo ? to_json(*result.jobinfo) : "nil", row.jobinfo);
    EXPECT_EQ(result.teardown_needed, row.teardown);
    EXPECT_THAT(result.message, HasSubstr(row.message));
    EXPECT_EQ(pending.seen<CallEnded>().at(0).outcome.response, row.response);

    const bool managed = row.code == 0 && result.jobinfo;
    const auto completion = complete(make_job(5));
    if (completion.mode != CompletionMode::sync) {
        EXPECT_EQ(completion.get().code, 0);
    }
    EXPECT_TRUE(runs().empty());
    const bool is_undone = row.teardown || row.ending == error;
    EXPECT_EQ(notes().size(), managed || is_undone ? 1 : 0);
    if (is_undone) {
        EXPECT_THAT(notes(), ElementsAre("teardown nil"));
    }
}

const SetupRow setup_rows[] = {
    {"S1", "return 0, {vni = 1024}", returned, 0, R"({"vni":1024})", false, "AAEFAQN2bmkJBAA="},
    {"S1_false_is_a_jobinfo", "return slurm.SUCCESS, false", returned, 0, "false", false,
     "AAEOAA=="},
    {"S1_code_as_text", "return ' 0x0 ', {}", returned, 0, "[]", false, "AAECAA=="},
    {"S1_code_is_truncated", "return -0.9, {}", returned, 0, "[]", false, "AAECAA=="},
    {"S2", "return 0", returned, 0, "nil", false, "AAA="},
    {"S3", "end slurm_switch_job_start = nil do", undefined, 0, "nil", false, "AAA="},
    {"S4_negative", "return -1", returned, -1, "nil", false, "AAA=", "returned -1"},
    {"S4_positive", "return 256", returned, -1, "nil", false, "AAA=", "returned 256"},
    {"S4_eagain", "return slurm.EAGAIN", returned, -1, "nil", false, "AAA="},
    {"S5_nothing", "", returned, -1, "nil", false, "AAA=", "no numeric code"},
    {"S5_true", "return true", returned, -1, "nil", false, "AAA="},
    {"S6", "return 1, {k = true}", returned, -1, R"({"k":true})", false, "AAEFAQFrDgE="},
    {"S7", "error('boom')", error, -1, "nil", false, "AAA=", "switch.lua:1: boom"},
    {"S7_not_callable", "end slurm_switch_job_start = 5 do", error, -1, "nil", false, "AAA="},
    {"S8_syntax", "x = = 1", load_failed, -1, "nil", false, "AAA=", "switch.lua:1:"},
    {"S8_top_level_error", "end error('early') do", load_failed, -1, "nil", false, "AAA=", "early"},
    {"S8_top_level_code", "end do return 3", load_failed, -1, "nil", false, "AAA=", "3 on load"},
    {"S9_function", "return 0, {a = {print}}", returned, -1, "nil", true, "AQA=", "jobinfo.a[1]"},
    {"S9_cycle", "local t = {} t.t = t return 0, t", returned, -1, "nil", true,
     "AQA=", "jobinfo.t"},
    {"S9_nul", "return 0, {s = 'a\\0b'}", returned, -1, "nil", true, "AQA=", "jobinfo.s"},
    {"S9_keys_collide", "return 0, {'a', ['1'] = 'b'}", returned, -1, "nil", true, "AQA="},
    {"S9_huge_float", "return 0, {f = 1e305}", returned, -1, "nil", true, "AQA=", "jobinfo.f"},
    {"S9_entries", "local t = {} for i = 1, 32769 do t[i] = i end return 0, t", returned, -1, "nil",
     true, "AQA=", "32768"},
    {"S9_size", "return 0, ('x'):rep(4 << 20)", returned, -1, "nil", true, "AQA=", "4 MiB"},
    {"S10", "return -1, print", returned, -1, "nil", false, "AAA="},
    {"S11_zero", "os.exit(0)", exited, -1, "nil", true, ""},
    {"S11_three", "os.exit(3)", exited, -1, "nil", true, "", "3"},
    {"S14", CRASH, signalled, -1, "nil", true, "", "SIGSEGV"},
    {"S15", "while true do end", timed_out, -1, "nil", true, "", "timed out after 1 s"},
    {"sequence_in_hash_part", "return 0, {[3] = 'c', [1] = 'a', [2] = 'b'}", returned, 0,
     R"(["a","b","c"])", false, "AAECAwwBYQwBYgwBYw=="},
    {"key_like_a_number", "return 0, {['1g'] = 1}", returned, 0, R"({"1g":1})", false,
     "AAEFAQIxZwgB"},
    {"key_over_32_bits", "return 0, {[4294967297] = 1}", returned, 0, R"({"4294967297":1})", false,
     "AAEFAQo0Mjk0OTY3Mjk3CAE="},
    {"yaml_works", "return 0, slurm.from_yaml(slurm.to_yaml({k = true}))", returned, 0,
     R"({"k":true})", false, "AAEFAQFrDgE="},
    {"c_modules_load",
     "return 0, {k = require('socket').gettime() > 0 and "
     "require('cjson').decode('[true]')[1]}",
     returned, 0, R"({"k":true})", false, "AAEFAQFrDgE="},
    {"dropped_nil_raises", "slurm.log_info('%s', nil) return 0", error, -1, "nil", false, "AAA="},
};
INSTANTIATE_TEST_SUITE_P(, JobStart, ::testing::ValuesIn(setup_rows), row_name<SetupRow>);

struct TeardownRow {
    const char* name;
    const char* body;
    Ending ending;
    int code;
    std::size_t attempts = 1;
    bool blocks = true;
};

using JobComplete = RowTest<TeardownRow>;

TEST_P(JobComplete, GetsSlurmsVerdict) {
    const TeardownRow& row = GetParam();
    options.settings.timeout = row.ending == timed_out ? 1s : options.settings.timeout;
    open_with("return 0, {}", row.body,
              std::string(row.blocks ? blocking : "") + " if exists('ended') then " +
                  (row.ending == load_failed ? "error('late')" : "") + " end");
    ASSERT_EQ(start(make_job(5)).get().code, 0);
    scratch.write("ended", "");
    const auto pending = complete(make_job(5));
    EXPECT_EQ(pending.mode, row.blocks ? CompletionMode::block_nodes : CompletionMode::async);
    const CompleteResult result = pending.get();
    EXPECT_EQ(result.code, row.code);
    EXPECT_EQ(result.drain, row.code != 0);
    const auto calls = pending.seen<CallEnded>();
    ASSERT_EQ(calls.size(), row.attempts);
    EXPECT_EQ(calls.back().outcome.ending, row.ending);
    for (std::size_t index = 0; index < calls.size(); ++index) {
        EXPECT_EQ(calls[index].attempt, index + 1);
        EXPECT_EQ(calls[index].retry_in.has_value(), index + 1 < calls.size());
    }
    EXPECT_EQ(runs().size(), row.code == 0 ? 0 : 1);
}

const TeardownRow teardown_rows[] = {
    {"T1", "return 0", returned, 0},
    {"T2_retries_run_out", "return slurm.EAGAIN", returned, 11, 3},
    {"T2_then_success", "return sluarun.attempt < 2 and 11.7 or 0", returned, 0, 2},
    {"T2_not_held", "return slurm.EAGAIN", returned, 11, 1, false},
    {"T3", "return slurm.ESLURM_ACCESS_DENIED", returned, 0},
    {"T3_not_cut_to_8_bits", "return 256 + 11", returned, 0},
    {"T4_false", "return false", returned, 0},
    {"T4_nothing", "", returned, 0},
    {"T5", "end slurm_switch_job_complete = nil do", undefined, 0},
    {"T6", "return slurm.ERROR", returned, -1},
    {"T6_nan", "return 0/0", returned, -1},
    {"T7", "error({})", error, -1},
    {"T8", "return 0", load_failed, -1},
    {"T10_plain", "os.exit()", exited, 0},
    {"T10_true", "os.exit(true)", exited, 0},
    {"T10_256", "os.exit(256)", exited, 0},
    {"T11", "os.exit(256 + 11)", exited, 11, 3},
    {"T12_other", "os.exit(2)", exited, -1},
    {"T12_false", "os.exit(false)", exited, -1},
    {"T13_signal", CRASH, signalled, -1},
    {"T13_timeout", "os.execute('sleep 100')", timed_out, -1},
};
INSTANTIATE_TEST_SUITE_P(, JobComplete, ::testing::ValuesIn(teardown_rows), row_name<TeardownRow>);

struct StepRow {
    const char* name;
    const char* body;
    int code;
    Environment environment = {};
};

using StepFunction = RowTest<StepRow>;

TEST_P(StepFunction, GetsSlurmsVerdict) {
    const StepRow& row = GetParam();
    options.settings.timeout = row.name == std::string("timeout") ? 1s : options.settings.timeout;
    if (row.name == std::string("undefined"))
        scratch.write(row.name, "");
    open(std::string("function slurm_switch_job_start() end local function step() ") + row.body +
         " end slurm_switch_step_preinit, slurm_switch_step_init, slurm_switch_step_postfini = "
         "step, step, step if exists('broken') then error('late') end "
         "if exists('gone') or exists('undefined') then slurm_switch_step_preinit, "
         "slurm_switch_step_init, "
         "slurm_switch_step_postfini = nil end");
    ASSERT_TRUE(eventually([&] { return client->script_facts().has_value(); }));
    scratch.write(row.name, "");
    const ResidentId resident = client->new_resident();
    for (const std::string_view function : switch_function::steps) {
        const Outcome outcome =
            client->call_and_wait({.invocation = step_invocation(function, {5}, Value(1)),
                                   .resident = resident,
                                   .ends_resident = function == switch_function::step_postfini});
        EXPECT_EQ(judge_step(outcome), row.code) << function << ": " << describe(outcome);
        EXPECT_EQ(step_environment(outcome),
                  function == switch_function::step_init ? row.environment : Environment{});
    }
}

const StepRow step_rows[] = {
    {"zero", "return 0", 0},
    {"undefined", "return -1", 0},
    {"gone", "return 0", -1},
    {"positive", "return 5", 0},
    {"non_numeric", "return false", 0},
    {"lua_error", "error('boom')", 0},
    {"negative", "return -7, {KEPT = 'x'}", -7, {{"KEPT", "x"}}},
    {"environment",
     "return 0, {A = 'a', B = 42, C = 42.0, D = true, E = false, F = {}, [1] = 'x'}",
     0,
     {{"A", "a"}, {"B", "42"}, {"C", "42.0"}, {"D", "1"}, {"E", std::nullopt}}},
    {"environment_is_no_table", "return 0, 'A=b'", 0},
    {"timeout", "while true do end", -1},
    {"crash", CRASH, -1},
    {"exit", "os.exit(0)", -1},
    {"broken", "return 0", -1},
};
INSTANTIATE_TEST_SUITE_P(, StepFunction, ::testing::ValuesIn(step_rows), row_name<StepRow>);

using Verdict = HostTest;

TEST_F(Verdict, StepFunctionsShareGlobalsButNotTheirStepinfoAndFinalizeAtTheEnd) {
    open(R"(count = 0
        keep = setmetatable({}, {__gc = function() if count > 0 then note('closed') end end})
        local function step(step, info)
            count = count + 1 note(count, info.n, step.job_id, step.partition) info.n = 0
        end
        slurm_switch_step_preinit, slurm_switch_step_init = step, step)");
    const ResidentId resident = client->new_resident();
    const Value info = Dictionary{{"n", 7}};
    call({.invocation = step_invocation(switch_function::step_preinit, {5, {}, "main"}, info),
          .resident = resident});
    call({.invocation = step_invocation(switch_function::step_init, {5}, info),
          .resident = resident});
    client->end_resident(resident);
    ASSERT_TRUE(noted("closed"));
    EXPECT_THAT(notes(), ElementsAre("1 7 5 main", "2 7 5 nil", "closed"));
}

TEST_F(Verdict, EachJobCallHasItsOwnChildTopLevelAndRandomNumbers) {
    open_with("count = count + 1 io.open('unclosed', 'a'):write('flushed') "
              "return 0, {count, token, math.random(0)}",
              "return 0", "count = 0 token = exists('token') or false");
    const List first = *start(make_job(1)).get().jobinfo->as<List>();
    EXPECT_EQ(scratch.read("unclosed"), "flushed");
    scratch.write("token", "");
    const List second = *start(make_job(2)).get().jobinfo->as<List>();
    EXPECT_EQ(to_json(List{first[0], first[1], second[0], second[1]}), "[1,false,1,true]");
    EXPECT_NE(first[2], second[2]);
}

TEST_F(Verdict, IntegersStayExact) {
    open_with("return 0, {'job' .. job.job_id, (1 << 53) + 1}", "note(jobinfo[2]) return 0");
    EXPECT_EQ(to_json(*start(make_job(4294967295)).get().jobinfo),
              R"(["job4294967295",9007199254740993])");
    complete(make_job(4294967295)).get();
    EXPECT_THAT(notes(), ElementsAre("9007199254740993"));
}

TEST_F(Verdict, TheQuestionsFollowLuasTruthAndAnErrorIsANo) {
    open("function slurm_switch_block_job_complete() error('x') end "
         "function slurm_switch_setup_special_steps() return 0 end");
    EXPECT_THAT(client->inspect({ScriptKind::switch_script})->facts.affirmed,
                ElementsAre("slurm_switch_setup_special_steps"));
}

TEST_F(Verdict, S16AndT14AFlushKillsEveryCallAndForgetsNothing) {
    open_with("note('setup', job.job_id) if job.job_id == 2 then await('never') end return 0, {}",
              "note('teardown', job.job_id) if job.job_id == 1 then await('go') end return 0");
    start(make_job(1)).get();
    const auto teardown = complete(make_job(1));
    const auto setup = start(make_job(2));
    ASSERT_TRUE(noted("teardown 1") && noted("setup 2"));
    client->flush();
    EXPECT_EQ(setup.get().ending, cancelled);
    EXPECT_TRUE(setup.get().teardown_needed);
    EXPECT_EQ(teardown.get().code, -1);
    EXPECT_TRUE(noted("teardown 2")); // Without being asked.
    scratch.write("go", "");
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
}

TEST_F(Verdict, DrainOnFailureCanBeTurnedOff) {
    options.settings.drain_on_failure = false;
    open_with("return 0, {}", "return -1, 'port busy'");
    start(make_job(1)).get();
    const CompleteResult result = complete(make_job(1)).get();
    EXPECT_FALSE(result.drain);
    EXPECT_EQ(result.message, "returned -1: port busy");
}

} // namespace
} // namespace sluarun::test
