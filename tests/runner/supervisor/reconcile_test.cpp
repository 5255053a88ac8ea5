// Orphans are torn down; nothing else is.
#include "tests/support/host_test.hpp"

#include <gmock/gmock.h>

#include <atomic>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;
using Finding::Standing::foreign;
using Finding::Standing::orphan;
using Finding::Standing::suspect;
using Finding::Standing::undecided;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Reconcile : public HostTest {
protected:
    Reconcile() { options.settings.orphan_grace = 0s; }
    ~Reconcile() override { client.reset(); }

    void open_with_inventory(const std::string& body) {
        open_with("return 0, {vni = job.job_id}",
                  "note('teardown', job.job_id, job.nodes, jobinfo and jobinfo.vni) return 0",
                  body.empty() ? "" : "function sluarun_inventory() " + body + " end");
    }

    std::vector<Finding::Standing> verdicts(JobList jobs, bool apply = true) {
        report = *client->reconcile(std::move(jobs), apply);
        std::vector<Finding::Standing> found;
        std::ranges::transform(report.findings, std::back_inserter(found), &Finding::verdict);
        return found;
    }

    ReconcileReport report;
    std::atomic<int> lists = 0;
    std::atomic<bool> reachable = false;
    std::atomic<int> bad_reports = 0;
};

TEST_F(Reconcile, ARunIsTornDownOnlyOnTheSecondListAndOnlyIfApplied) {
    open_with_inventory("");
    start(make_job(1)).get();
    start(make_job(2)).get();
    const JobList only_second{{{.job_id = 2}}};
    EXPECT_THAT(verdicts(only_second), ElementsAre(suspect));
    EXPECT_THAT(verdicts(only_second, false), ElementsAre(orphan));
    EXPECT_THAT(notes(), IsEmpty());
    EXPECT_THAT(verdicts(only_second), ElementsAre(orphan));
    EXPECT_TRUE(report.findings.at(0).torn_down);
    EXPECT_THAT(notes(), ElementsAre("teardown 1 node1 1"));
}

TEST_F(Reconcile, AListOlderThanTheRunDecidesNothing) {
    open_with_inventory("");
    start(make_job(1)).get();
    for (int round = 0; round < 3; ++round)
        EXPECT_THAT(verdicts({.age = 1h}), ElementsAre(undecided));
    EXPECT_THAT(client->reconcile(std::nullopt, true).error().message, HasSubstr("--job FILE"));
}

TEST_F(Reconcile, OneListGivenTwiceIsNoCheckOnItself) {
    options.settings.orphan_grace = 1h;
    open_with_inventory("return 0, {entries = {{sluid = 's0000000000007', job_id = 7}}}");
    EXPECT_THAT(verdicts({.age = 3h}), ElementsAre(suspect));
    EXPECT_THAT(verdicts({.age = 3h}), ElementsAre(suspect));
    EXPECT_THAT(verdicts({.age = 1h}), ElementsAre(orphan));
}

TEST_F(Reconcile, AnInventoryEntryIsTornDownWithItsOwnJobinfoUnlessItIsForeignOrAlive) {
    open_with_inventory(R"(return 0, {entries = {
        {sluid = 's0000000000007', job_id = 7, nodes = 'n7', jobinfo = {vni = 70}},
        {sluid = 's0000000000008', job_id = '8'},
        {sluid = 's0000000000009'},
        {job_id = 10, nodes = 'n10'}}})");
    const JobList jobs{{{.job_id = 8}}};
    verdicts(jobs);
    EXPECT_THAT(verdicts(jobs), ElementsAre(orphan, undecided, foreign));
    EXPECT_THAT(notes(), ElementsAre("teardown 7 n7 70"));
    EXPECT_THAT(runs(), IsEmpty());
}

TEST_F(Reconcile, OneSluidUnderTwoJobsIsTornDownOnceAndOnlyIfBothAreGone) {
    open_with_inventory(
        "local sluid = 's0000000001000' "
        "return 0, {entries = {{sluid = sluid, job_id = 1}, {sluid = sluid, job_id = 2}}}");
    for (int round = 0; round < 2; ++round)
        EXPECT_THAT(verdicts({{{.job_id = 2}}}), IsEmpty());
    verdicts({});
    EXPECT_THAT(verdicts({}), ElementsAre(orphan, orphan));
    EXPECT_TRUE(report.findings.at(0).torn_down);
    EXPECT_THAT(report.findings.at(1).message, HasSubstr("is that of job 1"));
    EXPECT_EQ(notes().size(), 1);
}

TEST_F(Reconcile, ASlowJobListDelaysNoCallbackAndItsExceptionIsLogged) {
    options.settings.reconcile_interval = 10ms;
    options.hooks.list_jobs = [this]() -> std::optional<std::vector<ListedJob>> {
        ++lists;
        EXPECT_TRUE(eventually([&] { return reachable.load(); }));
        throw std::runtime_error("no controller");
    };
    open_with_inventory("");
    ASSERT_TRUE(eventually([&] { return lists == 1; }));
    EXPECT_EQ(start(make_job(1)).get().code, 0);
    reachable = true;
    EXPECT_TRUE(logged("no controller"));
    EXPECT_TRUE(eventually([&] { return lists > 1; }));
}

TEST_F(Reconcile, AListOverTheLimitIsRefusedWhoeverGivesIt) {
    const std::vector<ListedJob> jobs(500'001, {.job_id = 9});
    options.hooks.list_jobs = [jobs] { return std::optional(jobs); };
    open_with_inventory("");
    EXPECT_THAT(client->reconcile(JobList{jobs}, true).error().message,
                HasSubstr("limit of 500000 jobs"));
    EXPECT_FALSE(client->reconcile(std::nullopt, true));
    EXPECT_TRUE(logged("limit of 500000 jobs"));
}

TEST_F(Reconcile, AFailedInventoryIsReportedAndRunsAreStillJudged) {
    open_with_inventory("return -1, 'fabric manager down'");
    start(make_job(1)).get();
    EXPECT_THAT(verdicts({}), ElementsAre(suspect));
    EXPECT_THAT(report.inventory_problem, HasSubstr("fabric manager down"));
}

TEST_F(Reconcile, ThePeriodicSearchChangesNothingUntilTheHostHasAList) {
    options.settings.reconcile_interval = 10ms;
    options.hooks.list_jobs = [this]() -> std::optional<std::vector<ListedJob>> {
        ++lists;
        return reachable ? std::optional(std::vector<ListedJob>{{.job_id = 2}}) : std::nullopt;
    };
    options.hooks.bad_nodes = [this](const std::vector<BadNode>& nodes) {
        EXPECT_EQ(nodes.at(0).name + ": " + nodes.at(0).reason, "n3: link down");
        ++bad_reports;
    };
    open_with_inventory("return 0, {bad_nodes = {n3 = 'link down'}}");
    start(make_job(1)).get();
    start(make_job(2)).get();
    lists = 0;
    ASSERT_TRUE(eventually([&] { return lists > 4; }));
    EXPECT_THAT(notes(), IsEmpty());
    EXPECT_EQ(bad_reports, 0);

    reachable = true;
    ASSERT_TRUE(eventually([&] { return bad_reports > 4 && runs().size() == 1; }));
    EXPECT_THAT(notes(), ElementsAre("teardown 1 node1 1"));
}

} // namespace
} // namespace sluarun::test
