// Only a call's own process gives its result, whatever a script does with processes.
#include "runner/forkserver/messages.hpp"
#include "tests/support/host_test.hpp"

#include <gmock/gmock.h>

namespace sluarun::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Forks : public HostTest {
protected:
    CompleteResult tear_down_by(const std::string& body, const std::string& top_level = {}) {
        std::filesystem::remove(scratch.path("notes"));
        open_with("return 0, 1", body,
                  "package.cpath = '" POSIX_MODULE "' posix = require 'posix' " + top_level);
        start(make_job(1)).get();
        return complete(make_job(1)).get();
    }
};

TEST_F(Forks, OneThatExitsRaisesOrReturnsEndsAsUnderLuaAndSaysNothingForTheCall) {
    for (const auto& [ending, status] : {std::pair("os.exit(0)", "0"),
                                         {"os.exit(7)", "7"},
                                         {"error('in the fork')", "1"},
                                         {"slurm.log_info('from the fork') return 0", "0"}}) {
        const CompleteResult result =
            tear_down_by(std::string("local pid = posix.fork() if pid == 0 then ") + ending +
                         " end note(posix.wait(pid)) return -1, 'mine'");
        EXPECT_EQ(result.message, "returned -1: mine") << ending;
        EXPECT_THAT(notes(), ElementsAre(status)) << ending;
    }
    EXPECT_TRUE(logged("in the fork") && logged("from the fork"));
}

TEST_F(Forks, OneThatTheTopLevelMakesDoesNotGoOnToTheFunction) {
    const CompleteResult result =
        tear_down_by("note('teardown') return 0",
                     "local pid = posix.fork() if pid > 0 then posix.wait(pid) end");
    EXPECT_EQ(result.code, 0);
    EXPECT_THAT(notes(), ElementsAre("teardown"));
}

TEST_F(Forks, AnExitThatIsNotTheFunctionsOwnIsNoSuccess) {
    EXPECT_EQ(tear_down_by("posix._exit(0)").message, "exited with status 0, without a result");
    EXPECT_EQ(tear_down_by("posix._exit(86)").message, "exited with status 86");
    const std::string finalizer = "kept = setmetatable({}, {__gc = function() os.exit(0) end}) ";
    EXPECT_EQ(tear_down_by(finalizer + "return -1").message, "returned -1");
    EXPECT_THAT(tear_down_by(finalizer + "os.exit(3, true)").message, HasSubstr("os.exit(3)"));
}

TEST_F(Forks, AResultThatTheScriptWritesItselfCannotEndTheSupervisor) {
    using forkserver::Finished;
    for (const Finished& forged :
         {Finished{{.ending = Ending::returned}, Finished::Next::stays},
          Finished{{.ending = Ending::not_run}, Finished::Next::exits_alone}}) {
        scratch.write("forged", encode(forkserver::Report(forged)));
        const CompleteResult result =
            tear_down_by("local bytes = io.open('forged'):read('a') "
                         "for fd = 3, 9 do posix.write(fd, bytes) end await('never')");
        EXPECT_THAT(result.message, HasSubstr("bad result"));
    }
    EXPECT_THAT(log(), ::testing::Not(HasSubstr("the supervisor has gone")));
}

} // namespace
} // namespace sluarun::test
