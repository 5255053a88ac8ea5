// What a supervisor owes outlives it.
#include "tests/support/host_test.hpp"
#include "tests/support/program.hpp"

#include <gmock/gmock.h>

#include <sys/resource.h>

#include <csignal>
#include <fstream>

namespace sluarun::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Journal : public HostTest {
protected:
    Journal() {
        options.settings.state_dir = scratch.path("state");
        options.settings.retry_interval = 1h;
    }

    void sql(const std::string& statements) const {
        ASSERT_EQ(run_program({{"sqlite3", file}, statements}).status, 0);
    }

    /// As on a full disk, no write of the supervisor's succeeds beyond this size.
    static void limit_file_size(rlim_t bytes) {
        const rlimit limit{bytes, RLIM_INFINITY};
        ASSERT_EQ(::prlimit(process_named("sluarun-supervisor"), RLIMIT_FSIZE, &limit, nullptr), 0);
    }

    const std::string file = scratch.path("state/journal.db");
};

TEST_F(Journal, EachStateOfARunIsRecoveredAfterAKill) {
    open_with("note('setup', job.name) if job.name == 'cut off' then await('second life') end "
              "return 0, {job.name, 0.1}",
              R"(note('teardown', job.name, jobinfo and jobinfo[1] == job.name and jobinfo[2])
                 if exists('second life') then return 0 end
                 if job.name == 'hung' then await('never') end
                 return job.name == 'waiting' and slurm.EAGAIN or -1)",
              "function slurm_switch_block_job_complete() return true end");
    const auto job = [](std::uint32_t id, const char* name) {
        JobRecord record = make_job(id);
        record.set("name", name);
        return record;
    };
    for (const JobRecord& each :
         {job(1, "up"), job(2, "failed"), job(3, "waiting"), job(4, "hung")})
        start(each).get();
    complete(make_job(2)).get();
    complete(make_job(3));
    complete(make_job(4));
    ASSERT_TRUE(noted("teardown hung 0.1"));
    ASSERT_TRUE(eventually([&] { return runs().at(2).summary.state == RunState::retry_wait; }));
    start(job(5, "cut off"));
    ASSERT_TRUE(noted("setup cut off"));

    // Hidden, so that no new supervisor starts before the client has closed.
    const pid_t supervisor = process_named("sluarun-supervisor");
    fs::rename(options.settings.state_dir, scratch.path("hidden"));
    scratch.write("state", "");
    ::kill(supervisor, SIGKILL);
    client.reset();
    fs::remove(options.settings.state_dir);
    fs::rename(scratch.path("hidden"), options.settings.state_dir);
    fs::remove(scratch.path("notes"));
    scratch.write("second life", "");

    open();
    ASSERT_TRUE(eventually([&] { return runs().size() == 2; }));
    EXPECT_THAT(notes(), ::testing::UnorderedElementsAre(
                             "teardown waiting 0.1", "teardown hung 0.1", "teardown cut off nil"));
    EXPECT_EQ(runs().at(0).summary.state, RunState::up);
    EXPECT_EQ(runs().at(1).summary.state, RunState::failed);
    EXPECT_EQ(start(job(5, "cut off")).get().code, 0);
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    EXPECT_THAT(notes(), Contains("teardown up 0.1"));
}

TEST_F(Journal, RecoveryWaitsForProgramsThatOutlivedBothDaemons) {
    open_with("os.execute('echo began >> notes; until [ -e go ]; do sleep 0.01; done; "
              "echo ended >> notes')",
              "note('teardown') return 0");
    const auto pending = start(make_job(1));
    ASSERT_TRUE(noted("began"));
    // Until the client has heard that the setup began, it would ask the next supervisor for it.
    ASSERT_EQ(runs().at(0).summary.state, RunState::setting_up);
    const pid_t fork_server = process_named("sluarun-forkserver");
    const pid_t supervisor = process_named("sluarun-supervisor");
    ::kill(supervisor, SIGSTOP);
    ::kill(fork_server, SIGKILL);
    ::kill(supervisor, SIGKILL);
    EXPECT_EQ(pending.get().ending, Ending::lost);
    EXPECT_EQ(runs().at(0).summary.state, RunState::tearing_down);
    scratch.write("go", "");
    ASSERT_TRUE(noted("teardown"));
    EXPECT_THAT(notes(), ElementsAre("began", "ended", "teardown"));
}

TEST_F(Journal, ThatWaitEndsWithALogLine) {
    options.settings.timeout = 1s;
    options.settings.kill_wait = 0s;
    fs::create_directory(options.settings.state_dir);
    const Program survivor({{"flock", "-F", scratch.path("state/calls.lock"), "sh", "-c",
                             "echo held; exec sleep 100"}});
    ASSERT_TRUE(eventually([&] { return survivor.out() == "held\n"; }));
    open_with("return 0");
    EXPECT_EQ(start(make_job(1)).get().code, 0);
    EXPECT_TRUE(logged("programs that an earlier supervisor started are still running"));
}

TEST_F(Journal, WhileItCannotBeWrittenSetupsAreRefusedAndTeardownsGoOn) {
    open_with("note('setup', job.job_id) if job.job_id == 2 then await('go') end return 0, {}",
              "note('teardown', job.job_id, jobinfo ~= nil) return 0");
    start(make_job(1)).get();
    const auto in_flight = start(make_job(2));
    ASSERT_TRUE(noted("setup 2"));
    limit_file_size(0);
    scratch.write("go", "");
    EXPECT_TRUE(in_flight.get().teardown_needed);
    EXPECT_THAT(start(make_job(3)).get().message, HasSubstr("cannot write the journal"));
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    EXPECT_TRUE(noted("teardown 2 true"));
    EXPECT_THAT(notes(), Not(Contains("setup 3")));
    EXPECT_NE(client->status()->journal_problem, "");

    limit_file_size(RLIM_INFINITY);
    EXPECT_TRUE(logged("the journal can be written again"));
    EXPECT_EQ(start(make_job(4)).get().code, 0);
    open();
    EXPECT_TRUE(eventually([&] { return runs().size() == 1; }));
}

TEST_F(Journal, NoSetupRunsWhileTheFileIsGone) {
    open_with("note('setup', job.job_id) return 0, {}");
    start(make_job(1)).get();
    fs::rename(file, file + ".old");
    EXPECT_THAT(start(make_job(2)).get().message, HasSubstr("has been moved or deleted"));
    fs::rename(file + ".old", file);
    EXPECT_EQ(start(make_job(3)).get().code, 0);
    EXPECT_THAT(notes(), ElementsAre("setup 1", "setup 3"));
}

TEST_F(Journal, ADamagedOrNewerOneIsReportedAndLeftAlone) {
    open_with("return 0, {}");
    start(make_job(1)).get();
    client.reset();
    const std::string whole = content_of(file);
    const auto expect_refusal = [&](const std::string& content, const char* cause) {
        scratch.write("state/journal.db", content);
        open();
        EXPECT_THAT(start(make_job(2)).get().message, HasSubstr(cause));
        client.reset();
        EXPECT_EQ(content_of(file), content);
    };
    expect_refusal("", "is damaged");
    expect_refusal(std::string(whole.size(), 'x'), "is damaged");
    expect_refusal(whole.substr(0, whole.size() / 2), "is damaged");
    expect_refusal(std::string(whole).replace(4096, 100, 100, '\xff'), "is damaged");
    scratch.write("state/journal.db", whole);
    sql("PRAGMA user_version = 5");
    expect_refusal(content_of(file), "format version 5");
}

TEST_F(Journal, CommitsThatAreLostWithTheWalFileAreNamed) {
    open_with("return 0, {}");
    for (std::uint32_t job = 1; job <= 20; ++job)
        start(make_job(job)).get();
    const fs::path at_kill = scratch.path("at kill");
    fs::create_directory(at_kill);
    for (const char* name : {"journal.db", "journal.db-wal", "journal.db-commits"})
        fs::copy(options.settings.state_dir / name, at_kill);
    const std::string log = content_of(at_kill / "journal.db-wal");
    const auto reopen_with = [&](const std::optional<std::string>& harmed) {
        client.reset();
        fs::remove_all(options.settings.state_dir);
        fs::copy(at_kill, options.settings.state_dir);
        fs::remove(file + "-wal");
        if (harmed)
            scratch.write("state/journal.db-wal", *harmed);
        open();
        const auto status = client->status();
        return status ? std::to_string(status->runs.size()) + " runs" : status.error().message;
    };
    const auto flipped = [&](std::size_t place) {
        return std::string(log).replace(place, 1, 1, char(~log[place]));
    };
    EXPECT_EQ(reopen_with(log), "20 runs");
    EXPECT_THAT(reopen_with(std::nullopt), HasSubstr("is damaged"));
    for (const std::string& harmed :
         {std::string(), log.substr(0, log.size() - 1), flipped(20), flipped(log.size() / 2)}) {
        EXPECT_THAT(reopen_with(harmed), HasSubstr("as when its -wal file is lost or harmed"));
        EXPECT_TRUE(content_of(file + "-wal") == harmed);
    }

    client.reset();
    fs::remove(file + "-commits");
    open();
    EXPECT_THAT(client->status().error().message, HasSubstr("its -commits file is lost"));

    // As the message says.
    client.reset();
    scratch.write("state/journal.db-commits", "0\n");
    open();
    EXPECT_THAT(runs().size(), ::testing::AllOf(::testing::Gt(0), ::testing::Lt(20)));
}

TEST_F(Journal, AWalFileThatIsRemovedWhileInUseCostsNoRun) {
    open_with("return 0, {}");
    start(make_job(1)).get();
    fs::remove(file + "-wal");
    EXPECT_EQ(start(make_job(2)).get().code, 0);
    EXPECT_EQ(start(make_job(3)).get().code, 0);
    ::kill(process_named("sluarun-supervisor"), SIGKILL);
    ASSERT_TRUE(logged("the supervisor is back"));
    EXPECT_EQ(runs().size(), 3);
}

TEST_F(Journal, AfterACleanStopTheDatabaseAloneIsWholeAndIsMissedIfItIsDeleted) {
    open_with("return 0, {}");
    start(make_job(1)).get();
    client.reset();
    fs::remove(file + "-commits");
    open();
    EXPECT_EQ(runs().size(), 1);
    client.reset();
    fs::remove(file);
    open();
    EXPECT_THAT(client->status().error().message, HasSubstr("it is missing"));
}

TEST_F(Journal, TheRunsOfTheOneThatAHostUsedBeforeAreCarriedOverOnce) {
    open_with("return 0, job.job_id", "note(job.job_id, jobinfo) return 0");
    start(make_job(1)).get();
    start(make_job(2)).get();
    std::unique_ptr<Client> earlier = std::move(client);
    options.earlier_state_dir = std::exchange(options.settings.state_dir, scratch.path("next"));
    open();
    EXPECT_THAT(client->wait_until_connected().error().message,
                HasSubstr("its supervisor is still running"));

    earlier.reset();
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    EXPECT_THAT(notes(), ElementsAre("1 1"));
    EXPECT_EQ(client->state_dir(), scratch.path("next"));
    open();
    EXPECT_EQ(runs().size(), 1);
    options.settings.state_dir = options.earlier_state_dir;
    open();
    EXPECT_EQ(runs().size(), 0);
}

TEST_F(Journal, IsLetGoWithoutASigchldWhenItsHostExecutesANewProgram) {
    write_script("function slurm_switch_job_start() return 0, 1 end");
    const pid_t host = ::fork();
    if (host == 0) {
        open();
        start(make_job(1)).get();
        ::execlp("sleep", "sleep", "100", nullptr);
        ::_exit(EXIT_FAILURE);
    }
    ASSERT_EQ(process_named("sleep"), host);
    open();
    EXPECT_EQ(runs().size(), 1);
    EXPECT_EQ(descendants(host).size(), 1); // The old supervisor has not exited.
    ::kill(host, SIGKILL);
    client.reset();
    EXPECT_TRUE(eventually([] { return descendants().empty(); }));
}

TEST_F(Journal, IsClosedToOtherUsersAndNeedsNoSharedMemory) {
    open_with("return 0, {}");
    start(make_job(1)).get();
    constexpr fs::perms others = fs::perms::group_all | fs::perms::others_all;
    EXPECT_EQ(fs::status(options.settings.state_dir).permissions() & others, fs::perms::none);
    for (const auto& entry : fs::directory_iterator(options.settings.state_dir))
        EXPECT_EQ(entry.status().permissions() & others, fs::perms::none) << entry;
    EXPECT_FALSE(scratch.has("state/journal.db-shm"));
}

TEST_F(Journal, ThatIsTakenOverInFullFlightHasEverySetupThatBegan) {
    options.sharing = ClientOptions::Sharing::takes_over;
    open_with("note(job.job_id) return 0, {}");
    std::atomic<bool> is_over = false;
    std::thread old_host([&] {
        for (std::uint32_t id = 1; !is_over; ++id) {
            const auto pending = start(make_job(id));
            EXPECT_TRUE(eventually([&] { return pending.answered() || is_over; }));
        }
    });
    EXPECT_TRUE(noted("3"));
    const auto successor = Client::open_connected(options);
    EXPECT_TRUE(logged("another supervisor is using the state-dir"));
    is_over = true;
    old_host.join();
    client.reset();
    ASSERT_TRUE(successor);

    // The last may have been cut off, and is then torn down.
    const std::vector<std::string> began = notes();
    const std::vector<RunDetail> kept = (*successor)->status()->runs;
    ASSERT_GE(kept.size() + 1, began.size());
    for (std::size_t index = 0; index + 1 < began.size(); ++index)
        ASSERT_EQ(std::to_string(kept[index].summary.job_id), began[index]);
    EXPECT_TRUE(logged("another controller has taken the state-dir over"));
}

// Sites have journals in this format: every release must pass this test as it stands.
TEST_F(Journal, FormatVersion1Opens) {
    fs::create_directory(options.settings.state_dir);
    sql(content_of(SLUARUN_SOURCE_DIR "/tests/runner/supervisor/journal_v1.sql"));
    open_with("return 0", "note(job.job_id, job.sluid, job.nodes, job.gres_detail_str[2], "
                          "jobinfo.vni) return 0");
    const RunSummary run = runs().at(0).summary;
    EXPECT_EQ(run.state, RunState::up);
    EXPECT_EQ(run.since, 1800000000000);
    EXPECT_EQ(complete(make_job(5)).get().code, 0);
    EXPECT_THAT(notes(), ElementsAre("5 sBR1JB8J1YM400 n1 b 1024"));
}

TEST_F(Journal, FormatVersion2Opens) {
    fs::create_directory(options.settings.state_dir);
    sql(content_of(SLUARUN_SOURCE_DIR "/tests/runner/supervisor/journal_v2.sql"));
    open_with("return 0", "note(job.job_id, jobinfo) return -1");
    ASSERT_TRUE(noted("5 nil"));
    EXPECT_TRUE(logged("giving up on the teardown of a setup that raised an error"));
}

TEST_F(Journal, AFailedRunOfFormatVersion1CountsAsFailedAndHeals) {
    fs::create_directory(options.settings.state_dir);
    sql(content_of(SLUARUN_SOURCE_DIR "/tests/runner/supervisor/journal_v1.sql") +
        "UPDATE runs SET state = 'failed';");
    options.settings.auto_retry = std::chrono::seconds(1);
    open_with("return 0", "await('gate') note(jobinfo.vni) return 0");
    EXPECT_EQ(client->status()->counts.failed_teardowns, 1);
    scratch.write("gate", "");
    EXPECT_TRUE(noted("1024"));
}

TEST_F(Journal, FormatVersion3Opens) {
    fs::create_directory(options.settings.state_dir);
    sql(content_of(SLUARUN_SOURCE_DIR "/tests/runner/supervisor/journal_v3.sql"));
    open_with("return 0");
    const Status status = *client->status();
    EXPECT_EQ(status.pause->reason, "firmware");
    EXPECT_EQ(status.counts.oldest_failure, 1700000001000);
    ASSERT_TRUE(client->resume());
    ASSERT_TRUE(eventually([&] { return runs().empty(); }));
    const ClosedRun run = client->history({.job_id = 5}, 1)->at(0);
    EXPECT_EQ(run.summary.user + run.summary.script_hash + run.setup.cause, "someoneabctimed out");
}

TEST_F(Journal, FormatVersion4Opens) {
    fs::create_directory(options.settings.state_dir);
    sql(content_of(SLUARUN_SOURCE_DIR "/tests/runner/supervisor/journal_v4.sql"));
    open_with("return 0, sluarun.lease('key', 1, 3)", "note(sluarun.leased('key')) return 0");
    EXPECT_EQ(start(make_job(6)).get().jobinfo, Value(3));
    complete(make_job(5)).get();
    EXPECT_TRUE(noted("1"));
}

} // namespace
} // namespace sluarun::test
