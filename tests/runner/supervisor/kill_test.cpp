// However a script misbehaves, it costs one call and leaves nothing behind.
#include "protocol/base/text.hpp"
#include "tests/support/host_test.hpp"

#include <gmock/gmock.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum Ending;

std::vector<std::string> script_programs() {
    std::vector<std::string> names;
    for (const Descendant& process : descendants()) {
        // Not by name: a new fork server has that of a descriptor until it has set its own.
        std::error_code gone;
        const auto file =
            std::filesystem::read_symlink("/proc/" + std::to_string(process.pid) + "/exe", gone);
        if (!file.filename().string().starts_with("sluarun-") &&
            !process.name.starts_with("sluarun-"))
            names.push_back(process.name);
    }
    return names;
}

struct Misdeed {
    const char* name;
    const char* body;
    Ending ending;
};

class Kill : public HostTest, public ::testing::WithParamInterface<Misdeed> {
protected:
    Kill() { options.settings.kill_wait = 200ms; }
};

TEST_P(Kill, CostsOneCallAndLeavesNothing) {
    const Misdeed& misdeed = GetParam();
    options.settings.timeout = misdeed.ending == timed_out ? 2s : options.settings.timeout;
    options.settings.memory_limit = 32 * mebibyte;
    options.hooks.log = nullptr;
    open_with(std::string("if job.job_id > 1 then return 0 end note('began') ") + misdeed.body);
    ASSERT_EQ(start(make_job(2)).get().code, 0);
    const pid_t supervisor = process_named("sluarun-supervisor");

    Pending<StartResult> pending;
    client->start_job(make_job(1), pending.callback());
    ASSERT_TRUE(noted("began"));
    EXPECT_EQ(start(make_job(3)).get().code, 0);
    const StartResult result = pending.get();
    EXPECT_THAT(script_programs(), IsEmpty());
    EXPECT_EQ(result.ending, misdeed.ending) << result.message;
    EXPECT_EQ(result.teardown_needed, misdeed.ending != returned);
    EXPECT_EQ(start(make_job(4)).get().code, 0);

    // Three for each child of the pool, and the supervisor's own, its scratch journal among them.
    const auto beyond_pool = [&] {
        return open_descriptors(supervisor) - 3 * descendants_named("sluarun-call").size();
    };
    EXPECT_TRUE(eventually([&] { return beyond_pool() == 12; })) << beyond_pool();
}

const Misdeed misdeeds[] = {
    {"busy_loop", "while true do pcall(function() while true do end end) end", timed_out},
    {"blocked_execute", "os.execute('sleep 100')", timed_out},
    {"blocked_read", "io.popen('sleep 100'):read('a')", timed_out},
    {"program_ignores_sigterm", "os.execute('trap \"\" TERM; sleep 100; true')", timed_out},
    {"stopped_script", "os.execute('kill -STOP $PPID')", timed_out},
    {"setsid", "os.execute('setsid sleep 100 & sleep 100')", timed_out},
    {"double_fork", "os.execute('( (trap \"\" TERM; setsid sleep 100 &) & ); sleep 100')",
     timed_out},
    {"keeps_forking",
     "os.execute('trap \"\" TERM; while :; do (setsid sleep 100 &); sleep 0.05; done')", timed_out},
    {"flood_of_output", "os.execute('yes & yes >&2')", timed_out},
    {"flood_of_log_lines", "while true do print('x') end", timed_out},
    {"hung_finalizer",
     "keep = setmetatable({}, {__gc = function() while true do end end}) return 0", timed_out},
    {"memory_hog", "local t = {} while true do t[#t + 1] = ('x'):rep(1000) .. #t end", error},
    {"segfault_with_a_stray", "os.execute('setsid sleep 100 & kill -SEGV $PPID; sleep 100')",
     signalled},
    {"kills_its_own_group", "os.execute('kill -KILL 0')", signalled},
    {"exit_with_a_stray", "os.execute('setsid sleep 100 &') os.exit(86)", exited},
    {"program_keeps_stdout", "os.execute('sleep 100 &') return 0", returned},
    {"stubborn_stray", "os.execute('trap \"\" TERM; setsid sleep 100 &') return 0", returned},
    {"closes_stdout", "io.stdout:close() os.execute('exec >&- 2>&-; true') return 0", returned},
    {"prints_a_message", "io.write('\\0\\0\\0\\2\\1\\0') io.stderr:write('AQA=') return 0",
     returned},
};
INSTANTIATE_TEST_SUITE_P(, Kill, ::testing::ValuesIn(misdeeds),
                         [](const auto& row) { return row.param.name; });

using Killing = HostTest;

TEST_F(Killing, AProgramGetsKillWaitToCleanUpAndNoLongerThanItNeeds) {
    options.settings.kill_wait = 1h;
    open_with("os.execute([[trap 'sleep 0.1; echo clean >> notes; exit' TERM; "
              "echo began >> notes; while :; do sleep 0.01; done]])");
    const auto pending = start(make_job(1));
    ASSERT_TRUE(noted("began"));
    client->cancel(pending.ticket);
    EXPECT_EQ(pending.get().ending, cancelled);
    EXPECT_THAT(notes(), Contains("clean"));
    EXPECT_THAT(pending.seen<CallEnded>().at(0).outcome.killed_programs, Contains("sh"));
}

TEST_F(Killing, ACrashIsAnsweredWhileAnotherCallsProgramOutlastsItsSigterm) {
    options.settings.kill_wait = 1h;
    open_with(R"(if job.job_id == 2 then os.execute('kill -SEGV $PPID') end
        os.execute([[setsid sh -c 'trap "echo termed >> notes" TERM; echo began >> notes
            until [ -e go ]; do sleep 0.01; done']]))");
    const auto stubborn = start(make_job(1));
    ASSERT_TRUE(noted("began"));
    client->cancel(stubborn.ticket);
    ASSERT_TRUE(noted("termed"));
    EXPECT_EQ(start(make_job(2)).get().ending, signalled);
    EXPECT_FALSE(stubborn.answered());
    scratch.write("go", "");
    EXPECT_EQ(stubborn.get().ending, cancelled);
}

TEST_F(Killing, AProgramThatDoesNotEndIsGivenUpAndHoldsUpNoLaterCall) {
    options.settings.timeout = 3s;
    options.settings.kill_wait = 0s;
    open_with("if job.job_id == 1 then os.execute('echo $$ >> notes; exec sleep 100') end "
              "os.exit(3)");
    const auto pending = start(make_job(1));
    ASSERT_TRUE(eventually([&] { return !notes().empty(); }));
    // As with a hung mount, its parent sees no end: a tracer has to collect that first.
    const pid_t program = std::stoi(notes().at(0));
    ASSERT_EQ(::ptrace(PTRACE_SEIZE, program, nullptr, nullptr), 0) << error_text(errno);

    EXPECT_EQ(pending.get().ending, timed_out);
    EXPECT_TRUE(logged("a process that a script started cannot be killed"));
    EXPECT_EQ(start(make_job(2)).get().ending, exited);

    int status = 0;
    ASSERT_EQ(::waitpid(program, &status, 0), program);
    EXPECT_EQ(status, W_EXITCODE(0, SIGKILL));
}

class Daemon : public HostTest, public ::testing::WithParamInterface<const char*> {};

TEST_P(Daemon, ThatIsKilledLosesItsCallsLeavesNoChildAndIsReplaced) {
    options.settings.kill_wait = 100ms;
    open_with(R"(if job.job_id ~= 2 then return 0, {job.job_id} end
        os.execute('trap "" TERM; setsid sleep 100 & echo began >> notes; sleep 100'))",
              "note('teardown', job.job_id, jobinfo and jobinfo[1]) return 0");
    start(make_job(1)).get();
    const auto pending = start(make_job(2));
    ASSERT_TRUE(noted("began"));
    // The script may begin before the host has been told so.
    ASSERT_TRUE(eventually([&] { return !pending.seen<CallStarted>().empty(); }));
    ::kill(process_named(GetParam()), SIGKILL);
    EXPECT_EQ(pending.get().ending, lost);
    EXPECT_TRUE(pending.get().teardown_needed);
    EXPECT_THAT(script_programs(), IsEmpty());
    EXPECT_EQ(pending.seen<CallEnded>().at(0).outcome.ending, lost);
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    EXPECT_TRUE(noted("teardown 1 1") && noted("teardown 2 nil"));
}
INSTANTIATE_TEST_SUITE_P(, Daemon, ::testing::Values("sluarun-supervisor", "sluarun-forkserver"));

TEST_F(Killing, AScriptEndsByItselfIfBothDaemonsAreKilled) {
    options.settings.timeout = 2s;
    options.settings.kill_wait = 0s;
    open_with("note(io.open('/proc/self/stat'):read('n')) while true do end");
    ASSERT_TRUE(client->serving_script());
    // Before the call's time runs: on a busy machine the search can take as long.
    const pid_t fork_server = process_named("sluarun-forkserver");
    const pid_t supervisor = process_named("sluarun-supervisor");
    const auto pending = start(make_job(1));
    ASSERT_TRUE(eventually([&] { return !notes().empty(); }));
    ::kill(supervisor, SIGSTOP);
    ::kill(fork_server, SIGKILL);
    ::kill(supervisor, SIGKILL);
    EXPECT_EQ(pending.get().ending, lost);
    EXPECT_TRUE(eventually([&] {
        return !std::ranges::contains(descendants_named("sluarun-call"), std::stoi(notes().at(0)));
    }));
}

TEST_F(Killing, AStoppedForkServerIsReplacedWhateverTheTimeouts) {
    options.settings.timeout = 1h;
    options.settings.queue_timeout = 2s; // Its calls give up before it is found out.
    open_with("return 0, 1");
    ASSERT_TRUE(client->serving_script());
    start(make_job(1)).get();
    ::kill(process_named("sluarun-forkserver"), SIGSTOP);
    start(make_job(2));
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    EXPECT_TRUE(logged("the fork server has stopped answering"));
    EXPECT_EQ(start(make_job(3)).get().code, 0);
}

TEST_F(Killing, AStoppedSupervisorIsReplacedAndItsRunsAreStillTornDown) {
    options.settings.queue_timeout = 5s;
    open_with("return 0, 7", "note('teardown', job.job_id, jobinfo) return 0");
    start(make_job(1)).get();
    ::kill(process_named("sluarun-supervisor"), SIGSTOP);
    const auto ended = complete(make_job(1));
    EXPECT_THAT(start(make_job(2)).get().message, HasSubstr("has stopped answering"));
    EXPECT_EQ(ended.get().code, 0);
    EXPECT_TRUE(noted("teardown 1 7"));
}

TEST_F(Killing, ADeadPooledOrResidentChildCostsNoCall) {
    open("function slurm_switch_step_preinit() return 0 end");
    const Call step{.invocation = step_invocation(switch_function::step_preinit, {5}, Value(1)),
                    .resident = client->new_resident()};
    for (int round = 0; round < 20; ++round) {
        ASSERT_EQ(client->call_and_wait(step).ending, returned);
        for (const pid_t child : descendants_named("sluarun-call"))
            ::kill(child, SIGKILL);
    }
}

TEST_F(Killing, ACallThatNeedsItsResidentsStateIsNotRunOnceThatHasGone) {
    open("function slurm_switch_step_preinit() calls = (calls or 0) + 1 return calls end");
    const Call first{.invocation = step_invocation(switch_function::step_preinit, {5}, Value(1)),
                     .resident = client->new_resident()};
    Call later = first;
    later.needs_state = true;
    for (int round = 0; round < 10; ++round) {
        EXPECT_EQ(client->call_and_wait(later).why_not_run, NotRun::state_lost);
        ASSERT_EQ(client->call_and_wait(first).code, 1);
        ASSERT_EQ(client->call_and_wait(later).code, 2);
        for (const pid_t child : descendants_named("sluarun-call"))
            ::kill(child, SIGKILL);
    }
}

TEST_F(Killing, AScriptStartsWithDefaultSignalsAndOnlyTheStandardDescriptors) {
    const auto before = std::signal(SIGUSR1, SIG_IGN);
    // Signals 32 and 33 are the C library's own. The fourth descriptor is that of ls itself.
    open_with(R"(local status = io.open('/proc/self/status'):read('a') collectgarbage()
        local function mask(name) return tonumber(status:match(name .. ':%s*(%x+)'), 16) end
        note(mask('SigBlk'), mask('SigIgn') & ~(3 << 31))
        os.execute('ls /proc/self/fd | xargs >> notes'))");
    start(make_job(1)).get();
    EXPECT_THAT(notes(), ::testing::ElementsAre("0 0", "0 1 2 3"));
    std::signal(SIGUSR1, before);
}

TEST_F(Killing, EachWayOfFailingToLoadHasItsOwnMessage) {
    options.settings.timeout = 1s;
    open();
    EXPECT_THAT(start(make_job(1)).get().message, HasSubstr("No such file or directory"));
    write_script("x = = 1");
    EXPECT_THAT(start(make_job(2)).get().message, HasSubstr("switch.lua:1: unexpected symbol"));
    write_script("while true do end");
    EXPECT_THAT(start(make_job(3)).get().message, HasSubstr("timed out"));
    write_script("os.exit(0)");
    EXPECT_EQ(start(make_job(4)).get().ending, exited);
    scratch.write("switch.lua", std::string(max_script_bytes + 1, ' '));
    EXPECT_THAT(start(make_job(5)).get().message, HasSubstr("over the limit of 16 MiB"));
    std::string largest = "function slurm_switch_job_start() return 0 end";
    largest.resize(max_script_bytes, ' ');
    options.settings.timeout = patience;
    client.reset();
    scratch.write("switch.lua", largest);
    open();
    EXPECT_EQ(start(make_job(6)).get().code, 0);
}

} // namespace
} // namespace sluarun::test
