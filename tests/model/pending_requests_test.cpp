#include "client/core/pending_requests.hpp"

#include "protocol/wire/frame.hpp"

#include <gmock/gmock.h>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;
using ::testing::IsEmpty;

class PendingRequestsTest : public ::testing::Test {
protected:
    RequestId add(Request::Body body) {
        return pending.add({.request = {.body = std::move(body)},
                            .answer = [this](const Request& request, const Reply::Body& got) {
                                EXPECT_TRUE(answers.emplace(request.id, got).second);
                            }});
    }

    static JobRecord job(std::uint32_t id) {
        return *JobRecord::from_value(Dictionary{{"job_id", id}});
    }

    RequestId start(std::uint32_t id) { return add(request::StartJob{job(id), Sluid{id}}); }
    const StartResult& started(RequestId id) { return std::get<StartResult>(answers.at(id)); }

    void pass(Duration time) {
        now += time;
        pending.tend();
    }

    void reconnect(bool has_journal) {
        pending.disconnected("gone", true);
        sent.clear();
        pending.connected(has_journal);
    }

    template <typename Body>
    std::vector<Body> sent_of() const {
        std::vector<Body> bodies;
        for (const Request& request : sent)
            if (const auto* body = std::get_if<Body>(&request.body))
                bodies.push_back(*body);
        return bodies;
    }

    const Settings settings{.queue_timeout = 20s};
    RequestTime now = 1h;
    std::vector<Request> sent;
    std::map<RequestId, Reply::Body> answers;
    PendingRequests pending{settings,
                            {[this](std::string_view frame) {
                                 sent.push_back(*decode_request(frame.substr(frame_header_bytes)));
                             },
                             [this] { return now; }}};
};

TEST_F(PendingRequestsTest, AStartWaitsForASupervisorUntilQueueTimeout) {
    const RequestId early = start(1);
    pass(15s);
    start(2);
    pass(5s + 1ms);
    EXPECT_EQ(started(early).why_not_run, NotRun::no_supervisor);
    EXPECT_FALSE(started(early).teardown_needed);
    pending.connected(true);
    ASSERT_EQ(sent.size(), 1);
    EXPECT_EQ(sent_of<request::StartJob>().at(0).job.job_id(), 2);
}

TEST_F(PendingRequestsTest, AStartThatFindsTheQueueFullIsRepeatedUntilQueueTimeout) {
    pending.connected(true);
    const RequestId id = start(1);
    for (const Duration wait : {1s, 20s}) {
        pending.answered(id, reply::Refused{"full", true});
        pass(wait);
    }
    EXPECT_EQ(sent.size(), 2);
    EXPECT_EQ(started(id).why_not_run, NotRun::queue_full);
}

TEST_F(PendingRequestsTest, OnlyAStartThatAJournalShowsNotToHaveBegunIsSentAgain) {
    pending.connected(true);
    const RequestId begun = start(1);
    const RequestId queued = start(2);
    pending.matched(begun, Sluid{1});
    reconnect(false);
    EXPECT_EQ(started(begun).ending, Ending::lost);
    EXPECT_EQ(sent_of<request::Withdraw>().at(0).job_id, 1);
    EXPECT_EQ(sent_of<request::StartJob>().at(0).job.job_id(), 2);
    reconnect(false);
    EXPECT_TRUE(started(queued).teardown_needed);
    EXPECT_THAT(sent_of<request::StartJob>(), IsEmpty());
}

TEST_F(PendingRequestsTest, ACompleteThatHasFailedIsStillDelivered) {
    const RequestId id = add(request::CompleteJob{job(1)});
    pass(21s);
    EXPECT_TRUE(std::get<CompleteResult>(answers.at(id)).drain);
    pending.connected(true);
    EXPECT_EQ(sent_of<request::CompleteJob>().size(), 1);
    pending.answered(id, CompleteResult{});
    EXPECT_THAT(pending.entries(), IsEmpty());
}

TEST_F(PendingRequestsTest, ARepeatedCompleteNamesTheRunThatItFound) {
    pending.connected(true);
    pending.matched(add(request::CompleteJob{.job = job(1), .unrecorded = {{Sluid{5}}}}), Sluid{5});
    reconnect(true);
    const request::CompleteJob repeated = sent_of<request::CompleteJob>().at(0);
    EXPECT_EQ(repeated.job.sluid(), Sluid{5});
    EXPECT_FALSE(repeated.unrecorded);
}

TEST_F(PendingRequestsTest, ACancelIsAnsweredHereOnlyIfTheRequestWasNotSent) {
    const RequestId unsent = add(Call{});
    pending.cancel(unsent);
    EXPECT_EQ(std::get<Outcome>(answers.at(unsent)).why_not_run, NotRun::withdrawn);
    pending.connected(true);
    pending.cancel(add(Call{}));
    EXPECT_EQ(sent_of<request::Cancel>().size(), 1);
    EXPECT_EQ(answers.size(), 1);
}

TEST_F(PendingRequestsTest, ClosingAnswersEverythingAndWithdrawsTheStartsThatWereSent) {
    pending.connected(true);
    const RequestId sent_start = start(1);
    pending.close();
    EXPECT_EQ(started(sent_start).ending, Ending::cancelled);
    EXPECT_EQ(started(start(2)).why_not_run, NotRun::withdrawn);
    EXPECT_EQ(sent_of<request::Withdraw>().size(), 1);
}

} // namespace
} // namespace sluarun::test
