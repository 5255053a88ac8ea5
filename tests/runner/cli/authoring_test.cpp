// Warnings and drills: each has a faulty script that triggers it, and a mended one that does not.
#include "tests/runner/cli/command_test.hpp"

#include <csignal>

namespace sluarun::test {
namespace {

using ::testing::HasSubstr;

// Changes to it start on line 4.
constexpr std::string_view blameless_script = R"(-- job.nonsense
function slurm_switch_job_start(job) return slurm.SUCCESS, {vni = 7, rails = {"a", "b"}, f = 0.5} end
function slurm_switch_job_complete(job, info) return slurm.SUCCESS end
)";

std::string setup(const std::string& body) {
    return "function slurm_switch_job_start(job) " + body + " end\n";
}

std::string teardown(const std::string& body) {
    return "function slurm_switch_job_complete(job, info) " + body + " end\n";
}

std::string step(const std::string& body) {
    return "function slurm_switch_step_init(step, info) " + body + " end\n";
}

std::string gives(const std::string& jobinfo) {
    return setup("return 0, " + jobinfo);
}

struct Mistake {
    std::string id;
    int line;
    std::string faulty;
    std::string mended;
    bool found_by_check = false;
};

std::vector<Mistake> mistakes() {
    const std::string yes = "function slurm_switch_block_job_complete() return true end\n";
    const std::string again = teardown("\nreturn sluarun.attempt == 1 and slurm.EAGAIN or 0");
    return {
        {"misspelt-function", 4, "function slurm_switch_stepinit() return 0 end", step("return 0"),
         true},
        {"misspelt-function", 4, "function slurm_switch_end() end",
         "function slurm_switch_end() end " + teardown("slurm_switch_end() return 0"), true},
        {"old-function-name", 4, "function slurm_switch_job_init() return 0 end",
         step("return 0") + "slurm_switch_job_init = slurm_switch_step_init", true},
        {"local-function", 4, "local " + yes, "--[[\nlocal " + yes + "]]", true},
        {"not-a-function", 4, "slurm_switch_block_job_complete = true", yes, true},
        {"unknown-job-field", 4, gives("{job and 1 or job.nodelist}"),
         gives("{job.nodes, 'job.x', job.comment}"), true},
        {"unknown-job-field", 4, "local function user(j) return j.uid end\n" + gives("{user(job)}"),
         setup("job.uid = 5 return 0, {job.uid}")},
        {"unknown-job-field", 8,
         setup("local s = [==[\r\n]]job.a]==] .. '\\'job.b\\\n' --[[\rjob.c]]\nreturn 0, 1 or "
               "s..job.d"),
         setup("for _, job in ipairs({}) do print(job.d) end return 0, 1"), true},
        {"unknown-step-field", 4, step("return 0, {N = step.nodes}"),
         step("return 0, {N = step.partition}"), true},
        {"job-is-opaque", 4, setup("for _ in pairs(job) do end return 0, 1"),
         setup("for _ in pairs({job.name}) do end return 0, 1")},
        {"job-is-opaque", 4, gives("slurm.to_json(job)"), gives("slurm.to_json({job.name})")},
        {"job-in-jobinfo", 4, gives("{job = job}"), gives("{job = job.job_id}")},
        {"accidental-success", 4, teardown("return false"), teardown("return slurm.ERROR")},
        {"accidental-success", 4, teardown("return nil, 'busy'"), teardown("return -1, 'busy'")},
        {"accidental-success", 4, step("return slurm.EAGAIN"), step("return slurm.ERROR")},
        {"accidental-success", 6,
         teardown("coroutine.wrap(function() end)()\nif not info then return 0 end\nif info then "
                  "return os.remove('absent') end\n"),
         teardown("return os.remove('absent') and 0 or -1")},
        {"missing-code", 4, teardown(""), teardown("return 0")},
        {"missing-code", 4, setup("return {vni = 1}"), gives("{vni = 1}")},
        {"eagain-without-blocking", 5, again, again + yes},
        {"no-jobinfo", 4, gives("os.execute('true') and nil"),
         gives("os.execute('true') and nil") + "slurm_switch_job_complete = nil"},
        {"jobinfo-changes", 4, gives("{[101] = 'a'}"), gives("{['101'] = 'a'}")},
        {"jobinfo-changes", 4, gives("{1.9e-6}"), gives("{'1.9e-6'}")},
        {"jobinfo-changes", 4, gives("setmetatable({}, {})"), gives("{}")},
        {"jobinfo-mangled", 4, gives("{[1] = 'a', [2] = 'b', [3] = 'c'}"),
         gives("{'a', 'b', 'c'}")},
        {"jobinfo-mangled", 4, gives("{['1g'] = 'a'}"), gives("{g1 = 'a'}")},
        {"jobinfo-mangled", 4, gives("{f = print}"), gives("{f = 'print'}")},
        {"jobinfo-mangled", 4, gives("{'a\\0b'}"), gives("{'ab'}")},
        {"variable-not-shared", 5, setup("vni = 7 return 0, 1") + teardown("print(vni) return 0"),
         setup("vni = 7 return 0, {vni = vni}") + teardown("print(info.vni) return 0")},
        {"variable-not-shared", 5,
         "local held = {} " + setup("held[1] = 7 return 0, 1") +
             teardown("print(held[1]) return 0"),
         "local cache " + setup("cache = cache or 7 return 0, 1") +
             teardown("cache = cache or 7 return 0")},
        {"variable-not-shared", 5,
         "vni = 0 " + setup("vni = 7 return 0, 1") + step("return 0, {V = vni}"),
         "vni = 0 " + setup("vni = 7 return 0, 1") +
             step("local vni = info return 0, {vni = vni}")},
        {"accidental-yes", 4,
         "function slurm_switch_setup_special_steps() return slurm.SUCCESS end",
         "function slurm_switch_setup_special_steps() return 0 == 0 end", true},
        {"killed-program", 4, setup("os.execute('sleep 1000 &') return 0, 1"),
         setup("os.execute('true & wait') return 0, 1")},
        {"setup-error", 5, setup("\nerror({})\n"), setup("pcall(error, 'no') return slurm.ERROR")},
    };
}

class Authoring : public CommandTest {
protected:
    void script(const std::string& changes) const {
        scratch.write("switch.lua", std::string(blameless_script) + changes);
    }

    Value warnings(Words words) const {
        words.insert(words.end(), {"switch.lua", "--json", "--retry-interval", "0.01"});
        return parse_json(sluarun(words).out)->at("warnings");
    }
};

TEST_F(Authoring, EachMistakeGetsItsWarningAndItsMendGetsNone) {
    for (const Mistake& mistake : mistakes()) {
        SCOPED_TRACE(mistake.faulty);
        script(mistake.faulty);
        const Value found = warnings({"run"});
        EXPECT_EQ(column(found, "id"), mistake.id);
        EXPECT_EQ(column(found, "place"),
                  scratch.path("switch.lua") + ':' + std::to_string(mistake.line));
        EXPECT_NE(column(found, "mend"), "null");
        EXPECT_EQ(column(warnings({"check"}), "id"), mistake.found_by_check ? mistake.id : "");
        script(mistake.mended);
        EXPECT_EQ(text(warnings({"run"})), "[]");
    }
}

TEST_F(Authoring, AScriptWithNothingToCallIsToldWhy) {
    scratch.write("switch.lua", "");
    EXPECT_EQ(column(warnings({"run"}), "id"), "no-functions");
    scratch.write("switch.lua", "function slurm_switch_job_strat() end");
    EXPECT_EQ(column(warnings({"run"}), "id"), "misspelt-function no-functions");
    scratch.write("switch.lua", "function hres_maintenance() end");
    EXPECT_THAT(column(warnings({"run"}), "mend"), HasSubstr("--resources"));
}

TEST_F(Authoring, AModulesFunctionIsNotTakenForTheScriptsOnThatLine) {
    scratch.write("part.lua", "\n\n\n" + step("return 0"));
    script("local function other(thing) return thing.colour end require('part')");
    EXPECT_EQ(text(warnings({"run"})), "[]");
}

TEST_F(Authoring, ACallThatUsesMostOfItsTimeoutGetsAWarning) {
    // On a machine that stalls, the call runs out of time instead, and gets longer.
    for (int seconds = 1;; seconds *= 2) {
        script(setup("os.execute('sleep " + std::to_string(0.51 * seconds) + "') return 0, 1"));
        const Value report = *parse_json(sluarun({"run", "switch.lua", "--json", "--steps", "0",
                                                  "--timeout", std::to_string(seconds)})
                                             .out);
        if (column(report.at("calls"), "ending") == "returned returned" || seconds > 16) {
            EXPECT_THAT(column(report.at("warnings"), "id"), HasSubstr("slow-call"));
            break;
        }
    }
    EXPECT_EQ(text(warnings({"run", "--timeout", "10000"})), "[]");
}

TEST_F(Authoring, OnlyStrictMakesAWarningFail) {
    script(gives("{job.nodelist}"));
    for (const std::string command : {"check", "run"}) {
        EXPECT_EQ(sluarun({command, "switch.lua"}).status, 0);
        const Finished strict = sluarun({command, "switch.lua", "--strict"});
        EXPECT_EQ(strict.status, 1);
        EXPECT_THAT(strict.out, HasSubstr("Warning at switch.lua:4 [unknown-job-field]"));
        EXPECT_THAT(strict.out, HasSubstr("Did you mean job.nodes?"));
        expect_80_plain_columns(strict.out);
    }
    script("");
    EXPECT_EQ(sluarun({"run", "switch.lua", "--strict"}).status, 0);
}

TEST_F(Authoring, AScriptThatRearrangesItsGlobalsIsLeftInPeace) {
    for (const std::string changes :
         {"slurm, string, table, pairs, debug, io, package = nil",
          "setmetatable(_G, {__index = function() error('no') end, __metatable = 1}) slurm = nil",
          "package.loaded.x, n, _G[print], getmetatable('').__index = 0/0, 0/0, print, nil"}) {
        script(gives("1") + teardown("return 0") + changes);
        const Value report = json({"run", "switch.lua", "--steps", "0", "--trace", "--strict"});
        EXPECT_EQ(column(report.at("calls"), "output"), "[] []") << changes;
    }
}

TEST_F(Authoring, AWarningOutlivesTheCallThatCausedIt) {
    script(setup("local _ = job['nope'] os.execute('kill -KILL $PPID')"));
    const Value report = json({"run", "switch.lua"}, 1);
    EXPECT_EQ(text(elements(report.at("calls")).at(0).at("ending")), "signalled");
    EXPECT_EQ(column(report.at("warnings"), "id"), "unknown-job-field");
}

TEST_F(Authoring, TheHarnessLeavesErrorsAndOutputAsAServiceHasThem) {
    script("");
    Program service(launch({"serve", "switch.lua", "--state-dir", "state"}));
    ASSERT_TRUE(eventually([&] { return scratch.has("state/sluarun.sock"); }));
    for (const std::string body :
         {"os.execute({})", "io.open('x', 'wrong')", "return job[true]", "require('absent')",
          "slurm.to_json(print)",
          "local hook = debug.gethook() debug.sethook(hook, '') error(hook)",
          "debug.sethook(function() error('limit') end, '', 1e6) while true do end",
          R"(print('{"kind":"warning"}') io.write('{"kind":"unmocked"}\n') error('no'))"}) {
        script(setup(body));
        const Value watched = json({"run", "switch.lua", "--trace"}, 1);
        const Value plain =
            json({"start", "--state-dir", "state", "--set", "job_id=5", "--set", "network=x"}, 1);
        const List setup_alone{elements(watched.at("calls")).at(0)}; // Its teardown follows.
        for (const char* key : {"message", "output"})
            EXPECT_EQ(column(setup_alone, key), column(plain.at("calls"), key));
        EXPECT_EQ(column(watched.at("warnings"), "id"), "setup-error");
    }
    service.signal(SIGTERM);
    EXPECT_EQ(service.wait().status, 0);
}

// A fabric of files named <key>.<sluid>.<job id>. `take` is atomic, and `held` finds a run's file.
constexpr std::string_view drillable_script = R"lua(
function lines(command)
    local all, pipe = {}, io.popen(command)
    for line in pipe:lines() do all[#all + 1] = line end
    return assert(pipe:close()) and all
end
function held(pattern) return lines("ls fabric | grep -F -e " .. pattern .. " || true")[1] end
function give(job, key) io.open(("fabric/%s.%s.%d"):format(key, job.sluid, job.job_id), "w"):close() return 0, {key = key} end
function take(job) return give(job, lines("mktemp -u XXXXXXXXXX")[1]) end
function free(name) return (not name or os.remove("fabric/" .. name)) and 0 or -1 end
function slurm_switch_job_start(job)
    local name = held(job.sluid)
    if name then return 0, {key = name:match("%w+")} end
    return take(job)
end
function slurm_switch_job_complete(job, info) return free(held(job.sluid)) end
function sluarun_inventory()
    local entries = {}
    for index, name in ipairs(lines("ls fabric")) do
        local key, sluid, id = name:match("(%w+)%.(%w+)%.(%d+)")
        entries[index] = {sluid = sluid, job_id = tonumber(id), jobinfo = {key = key}}
    end
    return 0, {entries = entries}
end
)lua";
constexpr const char* real_job = "fabric/real.sBR1JB8J1YM400.5";

class Drills : public CommandTest {
protected:
    Drills() {
        std::filesystem::create_directory(scratch.path("fabric"));
        scratch.write(real_job, "");
    }

    /// The drills that `changes` to the sound script make it fail.
    List failed_with(const std::string& changes, int status = 1) const {
        scratch.write("switch.lua", std::string(drillable_script) + changes);
        List drills = elements(json({"run", "switch.lua", "--drill"}, status).at("drills"));
        EXPECT_EQ(drills.size(), 11U);
        std::erase_if(drills, [](const Value& drill) { return drill.at("verdict") == "survived"; });
        return drills;
    }

    std::ptrdiff_t fabric_size() const {
        return std::distance(std::filesystem::directory_iterator(scratch.path("fabric")), {});
    }
};

TEST_F(Drills, TheMendedScriptSurvivesAll) {
    EXPECT_EQ(text(failed_with("", 0)), "[]");
    EXPECT_EQ(fabric_size(), 1);
}

TEST_F(Drills, EachFaultFailsItsDrillsWhichCleanUpOnlyWhatIsTheirs) {
    struct Fault {
        std::string changes;
        std::string drills;
        std::string message;
    };
    const std::string by_key = teardown("return free(held(info and info.key or job.sluid))");
    const std::string forgetful = setup("return take(job)") + by_key;
    const std::vector<Fault> faults{
        {teardown("free(held(job.sluid)) return job.job_state & 0xff == 4 and -1 or 0"),
         "cancelled-in-setup", "drains the nodes"},
        {forgetful, "setup-repeated", "leaked"},
        {forgetful + "sluarun_inventory = nil", "setup-repeated", "which alone is torn down"},
        {teardown("return free(held(job.sluid) or info and 'absent')"), "teardown-repeated",
         "the second teardown failed"},
        {teardown("return free(held(job.sluid) or not info and 'absent')"),
         "teardown-without-setup setup-killed outage", "the teardown with nil failed"},
        {teardown("return info and free(held(info.key)) or 0"), "setup-killed",
         "killed just before it returned: it leaked"},
        {teardown("return info and free(held(info.key)) or 0") + "sluarun_inventory = nil",
         "setup-killed", "the teardown with nil undoes nothing"},
        {teardown("return free(held('.' .. job.job_id))"), "requeued",
         "took what the second run holds"},
    };
    for (const Fault& fault : faults) {
        SCOPED_TRACE(fault.changes);
        const List failed = failed_with(fault.changes);
        EXPECT_EQ(column(failed, "name"), fault.drills);
        EXPECT_THAT(column(failed, "message"), HasSubstr(fault.message));
        EXPECT_EQ(fabric_size(), 1);
        EXPECT_TRUE(scratch.has(real_job));
    }
}

TEST_F(Drills, TeardownsAtOnceMustNotUndoEachOther) {
    // Each sees the entries from before the others wrote, and puts them back.
    const List failed = failed_with(teardown(R"(
        local mine, all = held(job.sluid), lines("ls fabric")
        if not mine or os.execute("sleep 0.05") and job.nodes == "dryrun[1-2]" then return free(mine) end
        for _, name in ipairs(all) do os.execute("touch fabric/" .. name) end
        os.remove("fabric/" .. mine)
        return 0)") + "sluarun_inventory = nil");
    EXPECT_THAT(column(failed, "message"), HasSubstr("teardowns at once left something"));
}

TEST_F(Drills, JobsThatStartAtOnceMustNotShareAKey) {
    // The 17th and 18th neighbours, the first two to start at once, both read before either writes.
    const List failed = failed_with(setup(R"(
        local name = held(job.sluid)
        if name then return 0, {key = name:match("%w+")} end
        local key = #lines("ls fabric")
        if job.nodes ~= "dryrun[1-2]" then
            lines("echo >>seen; while [ $(wc -l <seen) = 17 ]; do sleep 0.01; done")
        end
        return give(job, key))"));
    EXPECT_EQ(column(failed, "name"), "many-at-once");
    EXPECT_THAT(column(failed, "message"), HasSubstr("each gets its own"));
    EXPECT_EQ(fabric_size(), 1);
}

TEST_F(Drills, WhatNoTeardownRemovesIsNamed) {
    scratch.write("switch.lua", std::string(drillable_script) + teardown("return 0"));
    const Finished finished = sluarun({"run", "switch.lua", "--drill"});
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.out, HasSubstr("STILL THERE"));
    expect_80_plain_columns(finished.out);
}

TEST_F(Drills, AnInterruptedDrillTearsItsJobsDown) {
    scratch.write("switch.lua", std::string(drillable_script) + setup(R"(
        if job.nodes == "dryrun[7-8]" then take(job) os.execute("touch stuck; sleep 1000") end
        return give(job, job.sluid))"));
    Program program(launch({"run", "switch.lua", "--drill", "--timeout", "1000"}));
    ASSERT_TRUE(eventually([&] { return scratch.has("stuck"); }));
    program.signal(SIGINT);
    EXPECT_EQ(program.wait().status, 1);
    EXPECT_EQ(fabric_size(), 1);
}

} // namespace
} // namespace sluarun::test
