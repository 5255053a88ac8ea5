#include "client/slurm/controller/drain_state.hpp"

#include <gmock/gmock.h>

namespace sluarun::slurm {
namespace {

TEST(DrainReason, KeepsAScriptsMessageOnOneShortLine) {
    const std::string reason = teardown_reason(5, "a\nb\x1b[2J" + std::string(5000, 'x'));
    EXPECT_THAT(reason, ::testing::StartsWith(R"(sluarun failed: teardown of JobId=5: a\nb\x1b)"));
    EXPECT_LT(reason.size(), 300);
    EXPECT_EQ(cause_of(reason), DrainCause::teardown);
}

/// One node, n1, that changes as Slurm would change it.
class Drain : public ::testing::Test {
protected:
    Drain() { holds.set_journal(NodeHolds::JournalState::known); }

    static RunSummary run(std::uint32_t job_id, RunState state) {
        return {Sluid{job_id}, job_id, state, "n[1-2]", 0, "no"};
    }

    /// "in service", or the reason for the drain.
    std::string settle() {
        drains.follow(holds.take_decisions());
        for (int round = 0; round < 4; ++round) {
            plan = drains.plan({node}, holds);
            if (plan.changes.empty())
                return node.drained ? node.reason : "in service";
            const NodeChange& change = plan.changes.begin()->first;
            node.drained = change.action == NodeChange::Action::drain;
            node.reason = change.reason;
        }
        return "never settles";
    }

    void fail(std::uint32_t job_id) { holds.run_changed(run(job_id, RunState::failed)); }
    void close(std::uint32_t job_id) { holds.run_closed(Sluid{job_id}, job_id); }

    NodeHolds holds;
    DrainState drains;
    NodeState node{"n1"};
    DrainPlan plan;
};

TEST_F(Drain, StandsThroughRetriesUntilTheLastFailedRunHasClosed) {
    fail(1);
    fail(2);
    EXPECT_EQ(settle(), teardown_reason(1, "no"));
    EXPECT_FALSE(drains.is_due_on({"n1", "n2"}));
    close(1);
    EXPECT_TRUE(drains.follow(holds.take_decisions()));
    holds.run_changed(run(2, RunState::tearing_down));
    EXPECT_EQ(settle(), teardown_reason(2, "no"));
    close(2);
    EXPECT_EQ(settle(), "in service");
    EXPECT_FALSE(drains.follow({.released_nodes = {"n1"}}));
}

TEST_F(Drain, IsMadeOnceForEachFailureAndNeverForATeardownUnderWay) {
    holds.run_changed(run(1, RunState::tearing_down));
    EXPECT_EQ(settle(), "in service");
    fail(1);
    settle();
    node = {"n1"};
    EXPECT_EQ(settle(), "in service");
    fail(1);
    EXPECT_EQ(settle(), teardown_reason(1, "no"));
}

TEST_F(Drain, OfAnyoneElseIsNeitherChangedNorUndone) {
    for (const std::string reason : {"bad disk", "sluarun hold: teardown of JobId=1",
                                     "sluarun failed: postfini of JobId=1: no",
                                     "NHC: sluarun failed: teardown of JobId=1: no"}) {
        node = {"n1", reason, true};
        fail(1);
        EXPECT_EQ(settle(), reason);
        EXPECT_FALSE(drains.is_due_on({"n1"}));
        close(1);
        EXPECT_EQ(settle(), reason);
    }
}

TEST_F(Drain, FromAnEarlierControllerIsUndoneOnlyWhenTheJournalOwesNothingThere) {
    node = {"n1", teardown_reason(1, "no"), true};
    holds.runs_known({});
    EXPECT_EQ(settle(), teardown_reason(1, "no"));
    holds.runs_known({run(1, RunState::tearing_down)});
    holds.set_journal(NodeHolds::JournalState::known);
    EXPECT_EQ(settle(), teardown_reason(1, "no"));
    close(1);
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Drain, WaitsForAnEpilogAndForAJobsNodeToPowerUp) {
    fail(1);
    node.completing = true;
    EXPECT_EQ(settle(), "in service");
    EXPECT_TRUE(plan.awaits_epilog && drains.is_due_on({"n1"}));
    node = {.name = "n1", .powering_up = true};
    EXPECT_EQ(settle(), "in service");
    EXPECT_TRUE(plan.awaits_boot);
    node.powering_up = false;
    EXPECT_EQ(settle(), teardown_reason(1, "no"));
}

TEST_F(Drain, IsLeftToARebootThatNeedsItAndLeavesADownNodeAReason) {
    fail(1);
    settle();
    close(1);
    node.pinned = node.down = true;
    EXPECT_EQ(settle(), teardown_reason(1, "no"));
    EXPECT_TRUE(plan.awaits_boot);
    node.pinned = false;
    settle();
    EXPECT_FALSE(node.drained);
    EXPECT_EQ(node.reason, "Went down while drained");
}

TEST_F(Drain, FollowsTheInventory) {
    node = {"n1", inventory_reason("old"), true};
    EXPECT_EQ(settle(), inventory_reason("old"));
    EXPECT_TRUE(drains.set_bad_nodes({{"n1", "link down"}}));
    EXPECT_EQ(settle(), inventory_reason("link down"));
    node = {"n1"};
    EXPECT_EQ(settle(), inventory_reason("link down"));
    EXPECT_TRUE(drains.set_bad_nodes({}));
    EXPECT_EQ(settle(), "in service");
    EXPECT_FALSE(drains.set_bad_nodes({}));
}

} // namespace
} // namespace sluarun::slurm
