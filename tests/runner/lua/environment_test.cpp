// What a script finds: the `slurm` and `sluarun` tables, and its arguments.
#include "tests/runner/lua/script.hpp"

namespace sluarun::test {
namespace {

using testing::ElementsAre;

std::vector<std::string> logged_by(std::string_view body) {
    Script script(defining("f", body));
    EXPECT_EQ(script.call("f").message, "");
    return script.lines;
}

JobRecord sample_job() {
    JobRecord job;
    job.set("job_id", 4294967293);
    job.set("cluster", "alpha");
    job.set("min_mem_per_cpu", 9007199254740993);
    job.set("gres_detail_str", List{"gpu:1", "gpu:2"});
    return job;
}

TEST(Logging, EachFunctionLogsAtItsLevel) {
    for (const auto& [statement, line] : Examples{
             {"slurm.log('100%s')", "info 100%s"},
             {"slurm.log(1.9, 'x')", "verbose x"},
             {"slurm.log('2', 42)", "debug 42"},
             {"slurm.log({}, 'x')", "info x"},
             {"slurm.log(99, 'x')", "debug4 x"},
             {"slurm.log(-1, 'x') slurm.log('y')", "info y"},
             {"slurm.log({})", "info (null)"},
             {"slurm.log()", "info (null)"},
             {"slurm.log('a\\0b')", "info a"},
             {"slurm.error('x')", "error x"},
             {"slurm.user_msg('x')", "info user message: x"},
             {"slurm.log_error('%d', slurm.EAGAIN)", "error 11"},
             {"slurm.log_user('%s!', 'x')", "info user message: x!"},
             {"slurm.log_info('%s %s', nil, 1)", "info nil 1"},
             {"slurm.log_verbose('x')", "verbose x"},
             {"slurm.log_debug('x')", "debug x"},
             {"slurm.log_debug2('x')", "debug2 x"},
             {"slurm.log_debug3('x')", "debug3 x"},
             {"slurm.log_debug4('x')", "debug4 x"},
             {"print(1, nil, 2.0, true, nil)", "info 1\tnil\t2.0\ttrue\tnil"},
             {"print(setmetatable({}, {__tostring = function() return 'x' end}))", "info x"},
             {"print()", "info "},
             {"coroutine.wrap(print)('x')", "info x"},
         })
        EXPECT_THAT(logged_by(statement), ElementsAre(line)) << statement;
}

TEST(Logging, TheFunctionsReturnNothing) {
    expect_values({{"select('#', slurm.log('x')), select('#', slurm.log_error('x'))", "0\t0"}});
}

TEST(Logging, AScriptCanReplaceTheSinks) {
    EXPECT_THAT(logged_by("slurm.log = function(level, text) slurm.error(level .. text) end "
                          "print('a') slurm.log_debug('b') "
                          "slurm.user_msg = slurm.error slurm.log_user('c')"),
                ElementsAre("error 0a", "error 2b", "error c"));
}

TEST(Logging, ABadFormatOrATrailingNilRaisesAsInSlurm) {
    expect_errors({{"slurm.log_debug4('%d', 'x')", "number expected"},
                   {"slurm.log_info('%s', nil)", "no value"},
                   {"slurm.log_error('%s %s', 1, nil)", "no value"}});
}

TEST(SlurmTable, EveryNumberIsAFloatAndNothingIsAdded) {
    EXPECT_EQ(evaluate("local count = {} for _, v in pairs(slurm) do "
                       "local kind = math.type(v) or type(v) count[kind] = (count[kind] or 0) + 1 "
                       "end return count.float, count.integer, count['function'], count.string"),
              formatted("{}\tnil\t17\tnil", 44 + 395));
}

TEST(SlurmTable, TheConstantsHaveSlurmsValues) {
    expect_values({
        {"slurm.SUCCESS, slurm.ERROR, slurm.FAILURE, slurm.EAGAIN", "0.0\t-1.0\t-1.0\t11.0"},
        {"slurm.NO_VAL8, slurm.NO_VAL16", "254.0\t65534.0"},
        {"slurm.NO_VAL, slurm.INFINITE", "4294967294.0\t4294967295.0"},
        {"slurm.NO_VAL64 == 2^64, slurm.INFINITE64 == 2^64", "true\ttrue"},
        {"slurm.MEM_PER_CPU == 2^63, slurm.GRES_IGNORE_LINKS == 2^53", "true\ttrue"},
        {"slurm.MAIL_JOB_TIME890, slurm.MAIL_JOB_TIME90, slurm.INFINITE16", "32.0\tnil\tnil"},
        {"slurm.SLURM_ERROR, slurm.EINPROGRESS", "-1.0\t115.0"},
        {"slurm.ESLURM_ACCESS_DENIED, slurm.ESLURM_DATA_TOO_LARGE", "2002.0\t9205.0"},
        {"slurm.ESLURMD_TOO_MANY_RPCS, slurm.ESLURM_TOPO_ERROR_START", "nil\tnil"},
        {"slurm.get_qos_priority('normal'), type(slurm_backtrace_on_error)", "0.0\tfunction"},
    });
}

TEST(SlurmTable, TimeSpansAreMinutesRoundedUp) {
    for (const auto& [span, minutes] : Examples{{"5", "5.0"},
                                                {"'1:30'", "2.0"},
                                                {"'1:00:01'", "61.0"},
                                                {"'1-2'", "1560.0"},
                                                {"'2-3:04'", "3064.0"},
                                                {"'0-0:0:1'", "1.0"},
                                                {"'-1'", "-1.0"},
                                                {"'Infinite'", "-1.0"},
                                                {"'unlimited'", "-1.0"},
                                                {"''", "-2.0"},
                                                {"'1h'", "-2.0"},
                                                {"'1:2:3:4'", "-2.0"},
                                                {"'1:2-3'", "-2.0"},
                                                {"'1-2-3'", "-2.0"},
                                                {"'1:'", "-2.0"},
                                                {"nil", "-2.0"}})
        EXPECT_EQ(evaluate(formatted("return slurm.time_str2mins({})", span)), minutes) << span;
}

TEST(SlurmTable, TheTopLevelSeesTheClusterAndTheCall) {
    constexpr std::string_view text = "print(slurm.CLUSTER_NAME, sluarun.attempt, sluarun.dry_run)";
    Script from_job(text);
    from_job.call(teardown_invocation(sample_job(), {}, 3));
    EXPECT_THAT(from_job.lines, ElementsAre("info alpha\t3\tfalse"));

    Script from_host(text);
    from_host.context = {.dry_run = true, .cluster = "beta"};
    from_host.call(setup_invocation(sample_job()));
    EXPECT_THAT(from_host.lines, ElementsAre("info beta\t1\ttrue"));

    Script unknown(text);
    unknown.call("");
    EXPECT_THAT(unknown.lines, ElementsAre("info nil\t1\tfalse"));
}

TEST(SluarunTable, HostlistExpandsOrRaises) {
    expect_values({{"table.unpack(sluarun.hostlist('n[09-10],x'))", "n09\tn10\tx"},
                   {"#sluarun.hostlist('')", "0"}});
    expect_errors({{"sluarun.hostlist('n[3-1]')", "invalid hostlist 'n[3-1]'"},
                   {"sluarun.hostlist()", "string expected, got no value"},
                   {"sluarun.hostlist('n[1-9999][1-9999]')", "more than the limit"}});
}

TEST(Proxies, TheJobIsAnEmptyTableThatAnswersLookups) {
    expect_values(
        {
            {"type(a), #a, next(a), slurm.to_json(a)", "table\t0\tnil\t[]"},
            {"'job' .. a.job_id, a.min_mem_per_cpu", "job4294967293\t9007199254740993"},
            {"a.account, a.min_mem_per_node, a.no_such_field, a[1]", "nil\tnil\tnil\tnil"},
            {"a.core_spec, a.cpus_per_task, a.billable_tres", "65534\t1\t4294967294.0"},
            {"table.remove(a.gres_detail_str), #a.gres_detail_str", "gpu:2\t2"},
            {"rawset(a, 'cluster', 'mine').cluster", "mine"},
        },
        {sample_job()});
    expect_errors({{"return a[true]", "string expected"}}, {sample_job()});
}

TEST(Proxies, EveryJobFieldReadsAsTheRecordHasIt) {
    JobRecord full;
    for (const JobField& field : job_fields) {
        const std::array<Value, 4> by_type{field.name, FieldId(field).index(), 1.5, List{"x"}};
        full.set(field, by_type.at(static_cast<std::size_t>(field.type)));
    }
    Script script(defining(switch_function::inventory, "return 0, a[b]"));
    for (const JobRecord& job : {full, JobRecord()})
        for (const JobField& field : job_fields)
            EXPECT_EQ(script.call(switch_function::inventory, {job, Value(field.name)}).value,
                      job.get(field))
                << field.name;
}

TEST(Proxies, TheStepHasThreeFields) {
    const auto arguments = step_invocation("", {.job_id = 5, .sluid = Sluid{1}}, {}).arguments;
    expect_values({{"a.job_id, a.sluid, a.partition, a[1], next(a), b",
                    "5\ts0000000000001\tnil\tnil\tnil\tnil"}},
                  arguments);
    expect_errors({{"return a[{}]", "string expected"}}, arguments);
}

TEST(Proxies, OneThatIsKeptOutlivesItsCall) {
    Script script("function keep(job) kept = job end "
                  "function show() collectgarbage() print(kept.cluster) end");
    script.call("keep", {sample_job()});
    script.call("show", {JobRecord()});
    EXPECT_THAT(script.lines, ElementsAre("info alpha"));
}

TEST(Modules, OnesInCThatDoNotLinkLuaLoad) {
    expect_values(
        {{"require('cjson').encode({1})", "[1]"}, {"type(require('socket').gettime())", "number"}});
}

} // namespace
} // namespace sluarun::test
