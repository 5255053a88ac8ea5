#include "client/slurm/shared/site_settings.hpp"
#include "tests/support/scratch.hpp"

#include <gmock/gmock.h>

namespace sluarun::slurm {
namespace {

using ::testing::HasSubstr;

TEST(SiteSettings, ComeFromTheFirstFolderThatHasAny) {
    const test::Scratch scratch;
    const auto find = [&] { return find_settings({scratch.path("a"), scratch.path("b")}); };
    EXPECT_EQ(find().settings.script, scratch.path("a/switch.lua"));
    scratch.write("b/switch.lua", "");
    EXPECT_EQ(find().settings.key_file, scratch.path("b/sluarun.key"));
    scratch.write("b/sluarun.conf", "retries = 7");
    EXPECT_EQ(find().settings.retries, 7);
    scratch.write("a/sluarun.conf", "retrys = 8\njobs = all\nretries = many");
    EXPECT_EQ(find().settings.jobs, ManagedJobs::all);
    EXPECT_THAT(find().problem->message, HasSubstr("a/sluarun.conf:1: unknown setting"));
}

TEST(SiteSettings, ThatAreBadStillManageAllJobsIfTheLastGoodOnesDid) {
    const test::Scratch scratch;
    const auto jobs_with = [&](const char* text) {
        scratch.write("sluarun.conf", text);
        return with_jobs_remembered(find_settings({scratch.path("")}), scratch.path(""))
            .settings.jobs;
    };
    EXPECT_EQ(jobs_with("job = all"), ManagedJobs::network);
    EXPECT_EQ(jobs_with("jobs = all"), ManagedJobs::all);
    EXPECT_EQ(jobs_with("job = all"), ManagedJobs::all);
    EXPECT_EQ(jobs_with("jobs = al"), ManagedJobs::all);
    EXPECT_EQ(jobs_with(""), ManagedJobs::network);
    EXPECT_EQ(jobs_with("jobs = al"), ManagedJobs::network);
}

TEST(SiteSettings, GiveTheJournalToTheControllerAlone) {
    EXPECT_EQ(for_controller({}, "/state").state_dir, "/state/sluarun");
    EXPECT_EQ(for_controller({.state_dir = "/own"}, "/state").state_dir, "/own");
    EXPECT_EQ(listening_socket(for_step({.socket = "/socket", .state_dir = "/own"})), "");
}

} // namespace
} // namespace sluarun::slurm
