// The pure rules for what may run when, and for what is an orphan.
#include "runner/supervisor/calls/call_queue.hpp"
#include "runner/supervisor/switch/journal/stored_run.hpp"
#include "runner/supervisor/switch/reconcile/orphan_detector.hpp"
#include "runner/supervisor/switch/runs/teardowns_by_node.hpp"

#include <gtest/gtest.h>

namespace sluarun {
namespace {

using namespace std::chrono_literals;
using Standing = Finding::Standing;

TEST(CallQueue, UrgentCallsGoFirstAndKeepAQuarterOfTheSlots) {
    CallQueue queue(4);
    for (CallId call = 1; call <= 5; ++call)
        queue.add(call, false);
    for (CallId call = 1; call <= 3; ++call)
        EXPECT_EQ(queue.next(), call);
    EXPECT_EQ(queue.next(), std::nullopt);
    queue.add(6, true);
    queue.add(7, true);
    EXPECT_EQ(queue.next(), 6);
    EXPECT_EQ(queue.next(), std::nullopt);
    queue.free_slot(false);
    EXPECT_EQ(queue.next(), 7);
}

TEST(TeardownsByNode, OnlyEarlierTeardownsOnTheSameNodesBlock) {
    TeardownsByNode gate;
    const auto first = gate.enter("n[1-2]");
    const auto second = gate.enter("n[2-3]");
    EXPECT_EQ(gate.blocker("n4", second), std::nullopt);
    EXPECT_EQ(gate.blocker("n2", second), second);
    EXPECT_EQ(gate.blocker("n2", first), first);
    gate.leave(first);
    EXPECT_EQ(gate.blocker("n[1-3]", first), std::nullopt);
    gate.leave(second);
    EXPECT_EQ(gate.blocker("n[1-3]", second), std::nullopt);
}

TEST(StoredRun, KeepsAJobWithMoreListEntriesThanOneValueMayHave) {
    JobRecord job;
    job.set("gres_detail_str", List(100'000, "gpu:1"));
    job.set("comment", "not UTF-8: \xff");
    job.set("billable_tres", 2.5);
    EXPECT_TRUE(*job_of({.job = packed_job(make_stored_run(job))}) == job);
}

class Orphans : public ::testing::Test {
protected:
    std::optional<Standing> judge(const std::vector<ListedJob>& jobs, std::chrono::seconds at) {
        return book.judge({holder}, jobs, OrphanDetector::Time(at)).at(0);
    }

    OrphanDetector book{100s};
    OrphanCandidate holder{Sluid{1}, 5, 0, OrphanDetector::Time(10s)};
};

TEST_F(Orphans, NeedTwoListsAGraceApartBothAfterTheRunBegan) {
    EXPECT_EQ(judge({}, 9s), Standing::undecided);
    EXPECT_EQ(judge({}, 200s), Standing::suspect);
    EXPECT_EQ(judge({}, 299s), Standing::suspect);
    EXPECT_EQ(judge({{5, job_state::cancelled}}, 300s), Standing::orphan);
}

TEST_F(Orphans, StartAfreshWhenTheJobIsSeenOrTheRunIsSetUpAgain) {
    judge({}, 200s);
    EXPECT_EQ(judge({{5, job_state::running}}, 250s), std::nullopt);
    EXPECT_EQ(judge({}, 400s), Standing::suspect);
    holder.began = OrphanDetector::Time(450s);
    EXPECT_EQ(judge({}, 600s), Standing::suspect);
}

TEST_F(Orphans, AreNeverJobsThatMayBeAlive) {
    for (const ListedJob& job : std::vector<ListedJob>{
             {5, job_state::pending},
             {5, job_state::suspended},
             {5, job_state::running | job_state::configuring},
             {5, job_state::cancelled | job_state::completing},
             {5, job_state::pending | job_state::completing, 1},
             {5, job_state::running, 3, Sluid{1}},
         })
        EXPECT_EQ(judge({job}, 200s), std::nullopt) << job.job_state;
    EXPECT_EQ(judge({{5, job_state::running, 1}}, 200s), Standing::suspect);
    holder.restart_count = std::nullopt;
    EXPECT_EQ(judge({{5, job_state::running, 1}}, 400s), std::nullopt);
}

TEST_F(Orphans, ABadNodeThatRecoversGetsANewGrace) {
    const auto is_due = [&](std::vector<BadNode> nodes, std::chrono::seconds at) {
        book.judge(nodes, OrphanDetector::Time(at));
        return !nodes.empty() && nodes.front().past_grace;
    };
    EXPECT_FALSE(is_due({{"n1"}}, 0s));
    EXPECT_FALSE(is_due({}, 50s));
    EXPECT_FALSE(is_due({{"n1"}}, 100s));
    EXPECT_TRUE(is_due({{"n1"}}, 200s));
}

} // namespace
} // namespace sluarun
