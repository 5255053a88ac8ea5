#include "tests/runner/supervisor/tool_test.hpp"

#include <csignal>

namespace sluarun::test {
namespace {

class ScratchFolders : public ToolTest {
protected:
    ScratchFolders() {
        std::filesystem::create_directory(scratch.path("tmp"));
        options.environment = {"PATH=/usr/bin:/bin", "TMPDIR=" + scratch.path("tmp")};
    }

    Pending<StartResult> fill_and(const std::string& ending) {
        scratch.write("notes", "");
        open_with("local folder = sluarun.scratch() os.execute('mkdir ' .. folder .. '/a; echo "
                  "secret >' .. folder .. '/a/b') "
                  "note(io.open(sluarun.scratch() .. '/a/b'):read()) " +
                  ending);
        auto answer = start(make_job(1));
        EXPECT_TRUE(noted("secret"));
        return answer;
    }

    bool is_clean() const { return std::filesystem::is_empty(scratch.path("tmp")); }
};

TEST_F(ScratchFolders, OneIsPrivateAndGoneBeforeTheAnswerHoweverTheCallEnds) {
    EXPECT_EQ(values_of("sluarun.exec({'stat', '-c%a', sluarun.scratch()}).stdout"),
              R"(["700\n"])");
    for (const char* ending :
         {"return 0", "error('no')", "os.exit(1)", "os.execute('kill -9 $PPID')",
          "os.execute('sleep 1000 &') return 0"}) {
        fill_and(ending).get();
        EXPECT_TRUE(is_clean()) << ending;
    }
    const auto hung = fill_and("await('never')");
    client->cancel(hung.ticket);
    hung.get();
    EXPECT_TRUE(is_clean());
}

TEST_F(ScratchFolders, NorDoesOneOutlastTheSupervisorOrTheForkServer) {
    for (const char* victim : {"sluarun-supervisor", "sluarun-forkserver"}) {
        const auto hung = fill_and("await('never')");
        ::kill(process_named(victim), SIGKILL);
        hung.get();
        EXPECT_TRUE(eventually([&] { return is_clean(); })) << victim;
    }
}

TEST_F(ScratchFolders, TheNextUseRemovesAStaleOneButNoneThatIsInUse) {
    const auto first = fill_and(
        "if job.job_id == 1 then await('go') end return 0, io.open(folder .. '/a/b') ~= nil");
    std::filesystem::create_directory(scratch.path("tmp/sluarun-scratch.stale"));
    start(make_job(2)).get();
    scratch.write("go", "");
    EXPECT_EQ(first.get().jobinfo, Value(true));
    EXPECT_TRUE(is_clean());
}

} // namespace
} // namespace sluarun::test
