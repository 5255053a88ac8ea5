#include "client/slurm/controller/node_holds.hpp"

#include <gmock/gmock.h>

namespace sluarun::slurm {
namespace {

using enum RunState;
using JournalState = NodeHolds::JournalState;
using Scope = NodeHolds::Scope;

class Hold : public ::testing::Test {
protected:
    Hold() { holds.set_journal(JournalState::known); }

    static RunSummary run(std::uint32_t job_id, RunState state) {
        return {Sluid{job_id}, job_id, state, "n[1-2]", 0, "no"};
    }

    bool goes(std::uint32_t job_id, const char* nodes = "n1", bool gets_setup = false) {
        return holds.arrive({job_id, nodes, holds.next_turn(), gets_setup});
    }

    std::string decisions() {
        const NodeHolds::Decisions decided = holds.take_decisions();
        std::string text;
        for (const std::uint32_t job : decided.admitted)
            text += "admit " + std::to_string(job) + ";";
        for (const auto& [job, failure] : decided.refused)
            text += "refuse " + std::to_string(job) + ";";
        for (const RunSummary& failure : decided.retries)
            text += "retry " + std::to_string(failure.job_id) + ";";
        for (const std::string& node : decided.failed_nodes)
            text += "drain " + node + ";";
        return text;
    }

    NodeHolds holds;
};

TEST_F(Hold, KeepsAJobForEveryTeardownBeforeItAndForNoLaterOne) {
    const auto first = holds.hold_for_end(1, "n1");
    const auto second = holds.hold_for_end(2, "n2");
    EXPECT_TRUE(goes(10, "n3"));
    EXPECT_FALSE(goes(11, "n[1-3]"));
    EXPECT_FALSE(goes(12));
    holds.leave(12);
    holds.hold_for_end(3, "n1");
    holds.release(second);
    EXPECT_EQ(decisions(), "");
    holds.release(first);
    EXPECT_EQ(decisions(), "admit 11;");
}

TEST_F(Hold, OfAnEndThatDoesNotBlockKeepsOnlySetupsUntilTheSupervisorKnows) {
    const auto end = holds.hold_for_end(1, "n1");
    holds.set_scope(end, Scope::setups);
    EXPECT_TRUE(goes(10));
    EXPECT_FALSE(goes(11, "n1", true));
    holds.set_scope(end, Scope::nobody);
    holds.run_changed(run(1, tearing_down));
    EXPECT_EQ(decisions(), "admit 11;");
    EXPECT_TRUE(goes(12));
}

TEST_F(Hold, CoversATeardownThatNoEpilogAskedForButNoRunThatIsUp) {
    holds.run_changed(run(1, up));
    EXPECT_TRUE(goes(10));
    holds.run_changed(run(1, tearing_down));
    EXPECT_FALSE(goes(11));
    holds.run_closed(Sluid{1}, 1);
    EXPECT_EQ(decisions(), "admit 11;");
    EXPECT_FALSE(holds.is_held("n1"));
}

TEST_F(Hold, ThatFailsRefusesWhoWaitedAndIsRetriedOnceForAllWhoComeLater) {
    holds.run_changed(run(1, tearing_down));
    EXPECT_FALSE(goes(10));
    holds.run_changed(run(1, failed));
    EXPECT_EQ(decisions(), "refuse 10;drain n1;drain n2;");

    EXPECT_FALSE(goes(11));
    EXPECT_FALSE(goes(12, "n2"));
    EXPECT_EQ(decisions(), "retry 1;");
    const auto asked = holds.next_turn();
    holds.run_changed(run(1, tearing_down));
    holds.run_changed(run(1, failed));
    EXPECT_EQ(decisions(), "refuse 11;refuse 12;drain n1;drain n2;");

    // The answer to that retry is not a failure of the next one.
    EXPECT_FALSE(goes(13));
    holds.teardown_failed(run(1, failed), asked);
    holds.run_closed(Sluid{1}, 1);
    EXPECT_EQ(decisions(), "admit 13;retry 1;");
}

TEST_F(Hold, EndsWithAFailureIfThatDrainsNothing) {
    holds.set_drain_on_failure(false);
    holds.run_changed(run(1, tearing_down));
    EXPECT_FALSE(goes(10));
    holds.run_changed(run(1, failed));
    EXPECT_EQ(decisions(), "admit 10;");
}

TEST_F(Hold, KeepsEveryJobUntilTheJournalIsKnownAndThenGoesByIt) {
    holds.set_journal(JournalState::awaited);
    EXPECT_FALSE(goes(10, "n3"));
    EXPECT_FALSE(goes(11));
    RunSummary old_failure = run(2, failed);
    old_failure.nodes = "n4";
    EXPECT_FALSE(goes(12, "n4"));
    holds.runs_known({run(1, retry_wait), old_failure});
    EXPECT_EQ(decisions(), "");
    holds.set_journal(JournalState::known);
    EXPECT_EQ(decisions(), "admit 10;retry 2;");

    holds.runs_known({});
    holds.set_journal(JournalState::known);
    EXPECT_EQ(decisions(), "admit 11;admit 12;");
}

TEST_F(Hold, LetsOnlyJobsWithoutASetupPassAJournalThatIsUnavailable) {
    holds.run_changed(run(1, tearing_down));
    holds.set_journal(JournalState::unavailable);
    EXPECT_TRUE(goes(10, "n3"));
    EXPECT_FALSE(goes(11));
    EXPECT_FALSE(goes(12, "n3", true));
    holds.set_journal(JournalState::known);
    EXPECT_EQ(decisions(), "admit 12;");
}

} // namespace
} // namespace sluarun::slurm
