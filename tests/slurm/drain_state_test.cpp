#include "client/slurm/drain_book.hpp"

#include <gmock/gmock.h>

namespace sluarun::slurm {
namespace {

using ::testing::HasSubstr;

TEST(DrainReason, KeepsAScriptsMessageOnOneShortLine) {
    const std::string reason = teardown_reason(5, "a\nb\x1b[2J" + std::string(5000, 'x'));
    EXPECT_THAT(reason, ::testing::StartsWith(R"(sluarun failed: teardown of JobId=5: a\nb\x1b)"));
    EXPECT_LT(reason.size(), 300);
    EXPECT_EQ(DrainCause::of(reason).job_id, 5);
}

/// A book and one node, n1, that changes as Slurm would change it.
class Book : public ::testing::Test {
protected:
    static RunSummary run(std::uint32_t job_id, RunState state) {
        return {Sluid{job_id}, job_id, state, "n[1-2]", 0, "no"};
    }

    /// "in service", or the reason for the drain.
    std::string settle() {
        for (int round = 0; round < 4; ++round) {
            plan = book.plan({node}, book.revision());
            if (plan.changes.empty())
                return node.drained ? node.reason : "in service";
            const NodeChange& change = plan.changes.begin()->first;
            node.drained = change.action == NodeChange::Action::drain;
            if (!change.reason.empty() || !node.drained)
                node.reason = change.reason;
        }
        return "never settles";
    }

    void drain(const std::string& reason) {
        node.drained = true;
        node.reason = reason;
    }
    void resume() { node = {"n1"}; }
    void close(std::uint32_t job_id) { book.run_closed(Sluid{job_id}, job_id); }

    DrainBook book;
    NodeState node{"n1"};
    DrainPlan plan;
};

TEST_F(Book, HoldsANodeUntilItsLastHolderIsDoneEvenIfItIsResumed) {
    book.hold(1, {"n1"});
    book.hold(2, {"n1", "gone"});
    EXPECT_EQ(settle(), hold_reason(1));
    book.release(1);
    resume();
    EXPECT_EQ(settle(), hold_reason(2));
    EXPECT_TRUE(plan.watchful);
    book.release(2);
    EXPECT_EQ(settle(), "in service");
    EXPECT_FALSE(plan.watchful);
}

TEST_F(Book, NeverTouchesAnotherDrain) {
    for (const std::string reason :
         {"bad disk", "sluarun hold: mine", "sluarun failed: postfini of JobId=1: no",
          "sluarun failed: postfini of JobId=1: a : sluarun hold: teardown of JobId=1"}) {
        drain(reason);
        book.runs_known({});
        book.hold(1, {"n1"});
        EXPECT_EQ(settle(), reason);
        book.run_changed(run(1, RunState::failed));
        book.release(1);
        EXPECT_EQ(settle(), reason);
        close(1);
        EXPECT_EQ(settle(), reason);
    }
    drain("");
    EXPECT_EQ(settle(), "");
}

TEST_F(Book, KeepsANodeDrainedUntilEveryFailedRunOnItIsClosed) {
    book.runs_known({});
    book.hold(1, {"n1"});
    EXPECT_EQ(settle(), hold_reason(1));
    book.run_changed(run(1, RunState::failed));
    book.run_changed(run(2, RunState::failed));
    book.release(1);
    EXPECT_EQ(settle(), teardown_reason(1, "no"));
    book.run_changed(run(2, RunState::tearing_down));
    close(1);
    EXPECT_EQ(settle(), teardown_reason(2, "no"));
    const auto before = book.revision();
    close(2);
    EXPECT_GT(book.revision(), before);
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, LetsAnAdminOverruleAFailureUntilItFailsAgain) {
    book.runs_known({run(1, RunState::failed)});
    EXPECT_EQ(settle(), "in service");
    book.run_changed(run(1, RunState::failed));
    EXPECT_EQ(settle(), teardown_reason(1, "no"));
    resume();
    book.hold(2, {"n1"});
    drain(hold_reason(2));
    book.release(2);
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, JudgesAnEarlierControllersDrainsByTheJournal) {
    const std::string failure = teardown_reason(1, "no");
    const struct {
        std::string found;
        std::vector<RunSummary> journal;
        bool drain_on_failure;
        std::string outcome;
    } cases[] = {
        {hold_reason(1), {}, true, "in service"},
        {hold_reason(1), {run(2, RunState::up)}, true, "in service"},
        {hold_reason(1), {run(1, RunState::retry_wait)}, true, hold_reason(1)},
        {hold_reason(1), {run(1, RunState::failed)}, true, failure},
        {hold_reason(1), {run(1, RunState::failed)}, false, "in service"},
        {failure, {}, true, "in service"},
        {failure, {run(1, RunState::tearing_down)}, true, failure},
        {inventory_reason("bad"), {}, true, inventory_reason("bad")},
    };
    for (const auto& row : cases) {
        book = {};
        book.set_drain_on_failure(row.drain_on_failure);
        drain(row.found);
        EXPECT_EQ(settle(), row.found);
        book.runs_known(row.journal);
        EXPECT_EQ(settle(), row.outcome) << row.found;
    }
}

TEST_F(Book, DrainsForATeardownThatNeverReachedTheSupervisor) {
    book.teardown_failed({.job_id = 1, .nodes = "n1", .message = "unreachable"});
    EXPECT_EQ(settle(), teardown_reason(1, "unreachable"));
    book.runs_known({run(1, RunState::up)});
    EXPECT_EQ(settle(), teardown_reason(1, "unreachable"));
    close(1);
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, DoesNotActOnAListingOlderThanAHold) {
    const auto seen = book.revision();
    book.hold(1, {"n1"});
    book.release(1);
    EXPECT_TRUE(book.plan({node}, seen).unsettled.contains("n1"));
    drain(hold_reason(1));
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, LetsANodeCompleteBeforeReleasingIt) {
    node.completing = true;
    book.hold(1, {"n1"});
    settle();
    book.release(1);
    EXPECT_EQ(settle(), hold_reason(1));
    EXPECT_TRUE(plan.unsettled.contains("n1"));
    node.completing = false;
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, GivesANodeThatWentDownOrAwaitsARebootBackToSlurm) {
    book.hold(1, {"n1"});
    settle();
    book.release(1);
    node.pinned = true;
    EXPECT_EQ(settle(), hold_reason(1));
    node.pinned = false;
    node.down = node.unresponsive = true;
    EXPECT_EQ(settle(), "in service");
    EXPECT_EQ(node.reason, not_responding);
}

TEST_F(Book, KnowsItsDrainsAmongSlurmsNotesOnAReboot) {
    book.runs_known({});
    book.hold(1, {"n1"});
    drain("new kernel : " + hold_reason(1) + " : reboot issued");
    EXPECT_THAT(settle(), HasSubstr("new kernel"));
    book.release(1);
    EXPECT_EQ(settle(), "in service");

    node.reason = "new kernel";
    book.run_changed(run(2, RunState::failed));
    EXPECT_EQ(settle(), teardown_reason(2, "no") + " : new kernel");
    close(2);
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, RewritesNoReasonWhileAnEpilogMayBeGivingItsOwn) {
    book.hold(1, {"n1"});
    book.hold(2, {"n1"});
    settle();
    node.completing = true;
    book.release(1);
    EXPECT_EQ(settle(), hold_reason(1));
    node.completing = false;
    EXPECT_EQ(settle(), hold_reason(2));
}

TEST_F(Book, HoldsANodeThatIsDownOnlyOnceItIsBack) {
    node = {.name = "n1", .reason = "broken", .down = true};
    book.hold(1, {"n1"});
    settle();
    EXPECT_FALSE(node.drained);
    EXPECT_TRUE(plan.unsettled.contains("n1"));
    resume();
    EXPECT_EQ(settle(), hold_reason(1));
}

TEST_F(Book, FollowsTheInventory) {
    book.bad_nodes({{"n1", "link down"}});
    EXPECT_EQ(settle(), inventory_reason("link down"));
    book.hold(1, {"n1"});
    book.bad_nodes({});
    EXPECT_EQ(settle(), hold_reason(1));
    book.release(1);
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, NeedsNoPlanForRunsThatComeAndGoWell) {
    book.runs_known({});
    book.bad_nodes({});
    settle();
    const auto before = book.revision();
    book.run_changed(run(1, RunState::up));
    book.release(1);
    close(1);
    book.bad_nodes({});
    EXPECT_EQ(book.revision(), before);
}

} // namespace
} // namespace sluarun::slurm
