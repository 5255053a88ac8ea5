// Each mistake gets its warning, and the script beside it that is right gets none.
#include "tests/runner/cli/command_test.hpp"

namespace sluarun::test {
namespace {

class Mistakes : public CommandTest {
protected:
    struct Pair {
        const char* id;
        std::string wrong;
        std::string right;
    };

    static std::string in_setup(const std::string& body) {
        return "function slurm_switch_job_start(job) " + body + " return 0, {vni = 7} end";
    }
    static std::string in_teardown(const std::string& body) {
        return "function slurm_switch_job_complete(job, info) " + body + " return 0 end";
    }

    Value report_of(const std::string& changes, Words words) const {
        scratch.write("switch.lua", in_setup("") + '\n' + in_teardown("") + '\n' + changes);
        words.insert(words.end(), {"switch.lua", "--strict", "--json"});
        return parse_json(sluarun(words).out).value_or({});
    }

    void expect(const Words& command, const std::vector<Pair>& pairs) const {
        for (const auto& [id, wrong, right] : pairs) {
            EXPECT_EQ(column(report_of(wrong, command).at("warnings"), "id"), id) << wrong;
            EXPECT_EQ(text(report_of(right, command).at("warnings")), "[]") << right;
        }
    }
};

TEST_F(Mistakes, ThatCheckFindsInTheText) {
    expect({"check"},
           {
               {"undefined-name", in_teardown("relase(job)"),
                "function release() end " + in_teardown("release(job)")},
               {"undefined-name", in_teardown("free()") + " local function free() end",
                "local function free() end " + in_teardown("free()")},
               {"undefined-name", in_teardown("if job then local a = 1 end print(a)"),
                in_teardown("repeat local a <const> = 1 until a for k, v in pairs({b = 1}) do "
                            "print(k, v) goto c end ::c::")},
               {"undefined-name", in_teardown("print(slurm.SUCESS)"),
                "function string.mine() end a, b = 1, nil " +
                    in_teardown("string.mine(b, slurm.SUCCESS, ('').x)")},
               {"lua-5.1", in_teardown("print(unpack({}))"),
                "local unpack = table.unpack or unpack " + in_teardown("print(unpack({}))")},
               {"lua-5.1", in_teardown("if os.execute(('a'):rep(1)) ~= 0 then return -1 end"),
                in_teardown("if not os.execute('a') then return -1 end")},
               {"lua-5.1", in_teardown("local rc = os.execute('a') if rc ~= 0 then return -1 end"),
                in_teardown("local _, _, rc = os.execute('a') if rc ~= 0 then return -1 end")},
               {"nil-field", in_teardown("print('for ' .. job.comment)"),
                in_teardown("if job.comment then print('for ' .. job.comment) end")},
           });
    scratch.write("switch.lua", in_setup(""));
    EXPECT_EQ(column(json({"check", "switch.lua", "--strict"}, 1).at("warnings"), "id"),
              "no-teardown");
}

TEST_F(Mistakes, ThatAnOrdinaryLifeShows) {
    const auto in_step = [](const char* value) {
        return std::string(" function slurm_switch_step_init(step, info) return 0, {A = ") + value +
               "} end";
    };
    expect({"run"}, {
                        {"step-error", in_step("info.vni.x.y"), in_step("info.vni")},
                        {"unknown-jobinfo-key", in_step("info.vin"),
                         "other = {vin = 1} " + in_step("info.vin")},
                        {"no-jobinfo", in_setup("if os.execute('true') then return 0, nil end"),
                         in_setup("if job then return 0, nil end")},
                        {"job-is-opaque", in_setup("require('cjson').encode({job})"),
                         in_setup("assert(require('cjson').encode({job.name}))")},
                        {"jobinfo-too-large",
                         in_setup("if job then return 0, ('x'):rep(1e5) end") + in_step("1"),
                         in_setup("if job then return 0, ('x'):rep(1e5) end")},
                    });
    const Value failed =
        elements(report_of(in_setup("if job then return -1, 'why' end"), {"run"}).at("calls"))
            .at(0);
    EXPECT_EQ(text(failed.at("jobinfo")) + text(failed.at("message")), "nullwhy");
}

TEST_F(Mistakes, WithAUsersTextOrAMissingField) {
    const std::string quoted = R"(("'" .. job.name:gsub("'", "'\\''") .. "'"))";
    expect({"run", "--drill", "--set=network=a"},
           {
               {"unquoted-text", in_setup(R"(assert(os.execute(": '" .. job.name .. "'")))"),
                in_setup("assert(os.execute(': ' .. " + quoted + "))")},
               {"unquoted-text", in_setup(R"(assert(os.execute((": %q"):format(job.network))))"),
                in_setup("assert(sluarun.exec({'true', job.network}).code == 0)")},
               {"unquoted-text",
                in_setup("assert(sluarun.exec({'sh', '-c', ': ' .. job.name}).code == 0)"),
                in_setup("assert(sluarun.exec({'sh', '-c', ': \"$0\"', job.name}).code == 0)")},
               {"unquoted-text", in_setup("io.open(sluarun.scratch() .. '/' .. job.name, 'w')"),
                in_setup("io.open(sluarun.scratch() .. '/' .. job.name:gsub('%W', ''), 'w')")},
               {"nil-field", in_setup("print(job.account:upper())"),
                in_setup("print((job.account or ''):upper())")},
           });
    scratch.write("mock.yaml", "http: [{match: '*'}]");
    const auto sending = [](const std::string& body) {
        return in_setup("assert(sluarun.http({url = 'http://fabric.invalid', body = " + body +
                        "}).status == 200)");
    };
    expect({"run", "--drill", "--mock=mock.yaml"},
           {{"unquoted-text", sending(R"('["' .. job.name .. '"]')"),
             sending("slurm.to_json({job.name})")}});
}

TEST_F(Mistakes, ThatOnlyTheTraceShowsUnderAMock) {
    scratch.write("mock.yaml", "commands: [{match: '*', output: '417'}]\nfiles: [{path: /rules}]");
    const std::string run =
        "function run(...) local r = sluarun.exec({...}) assert(r.code == 0) return r.stdout end ";
    const auto loading = [&](const std::string& path) {
        return run +
               in_setup("local path = " + path + " io.open(path, 'w'):close() run('load', path)");
    };
    const auto claiming = [&](const std::string& key) {
        return run + in_setup("local key = " + key +
                              " if run('set', key, job.sluid) then return 0, key end");
    };
    const auto undoing_from = [&](const std::string& first) {
        return run + in_setup("for i = 0, 2 do run('add', 'rail' .. i) end") + ' ' +
               in_teardown("for i = " + first + ", 2 do run('drop', 'rail' .. i) end");
    };
    const auto in_batch_step = [](const std::string& value) {
        return "function slurm_switch_setup_special_steps() return true end "
               "function slurm_switch_step_init(step) return 0, {A = 'in ' .. " +
               value + "} end";
    };
    expect({"run", "--drill", "--mock=mock.yaml", "--set=partition=gpu"},
           {
               {"shared-file", loading("'/rules'"), loading("sluarun.scratch() .. '/rules'")},
               {"late-claim", claiming("run('first-free')"), claiming("run('take', job.sluid)")},
               {"partial-teardown", undoing_from("1"), undoing_from("0")},
               {"nil-field", in_batch_step("step.partition"), in_batch_step("step.job_id")},
           });
}

TEST_F(Mistakes, WithFailuresAndLeftovers) {
    const std::string create = "if not os.execute(': create ' .. job.sluid) then return -1 end ";
    expect(
        {"run", "--drill"},
        {
            {"ignored-failure", in_setup(create + "os.execute(': admit')"),
             in_setup(create + "if not os.execute(': tune') then slurm.log_error('untuned') end")},
            {"ignored-failure",
             "function slurm_switch_step_postfini() sluarun.exec({'true'}) return 0 end",
             in_setup("os.execute('false') " + create)},
            {"no-undo", in_setup(create + "if not os.execute(': admit') then return -1 end"),
             in_setup(create + "assert(os.execute(': admit'))")},
            {"file-left", in_setup("io.open(job.sluid, 'w'):close()"),
             in_setup("io.open(job.sluid, 'w'):close()") + in_teardown("os.remove(job.sluid)")},
            {"file-left", in_setup("os.remove(os.tmpname())"),
             in_setup("io.open(sluarun.scratch() .. '/a', 'w'):close()")},
            {"drill-skipped",
             in_setup("if job.nodes ~= 'dryrun[1-2]' then return -1, 'unknown node' end"),
             in_setup("if not sluarun.lease('key', 1, 2) then return sluarun.LATER end")},
        });
    EXPECT_THAT(column(report_of(in_setup("assert(job.nodes == 'dryrun[1-2]', 'unknown node')"),
                                 {"run", "--drill"})
                           .at("drills"),
                       "message"),
                ::testing::ContainsRegex("further job, on dryrun.*unknown node"));
}

} // namespace
} // namespace sluarun::test
