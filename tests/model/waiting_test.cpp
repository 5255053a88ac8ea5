// Calls that wait out trouble, and failed teardowns that heal, on simulated time.
#include "tests/model/run_tables.hpp"

namespace sluarun::test {
namespace {

using switch_function::health;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Le;
using ::testing::Not;
using ::testing::SizeIs;

class Waiting : public RunTables {
protected:
    Waiting() : RunTables(true) {}

    /// How long it takes until the function is called, in seconds.
    double time_until(std::string_view function, Duration limit = 2h) {
        const Clock::time_point began = Clock::now();
        while (!std::ranges::contains(children.running(), function) && Clock::now() - began < limit)
            simulation.run_for(50ms);
        return to_seconds(Clock::now() - began);
    }

    /// Lets time pass while the fabric is away.
    void fail_health_for(Duration time) {
        for (const Clock::time_point until = Clock::now() + time; Clock::now() < until;) {
            settle();
            while (std::ranges::contains(children.running(), health))
                children.in(health).end(returned(slurm_error));
        }
    }

    void end_outage() {
        time_until(health);
        end(health, returned(0));
    }

    std::shared_ptr<KeptAnswer> begin_outage(const Outcome& setup = returned(slurm_error)) {
        auto answer = start(job_on(1000, "elsewhere"));
        end(job_start, setup);
        end(health, returned(slurm_error));
        return answer;
    }

    std::string_view state_of(std::uint32_t job_id) {
        return shown_state(runs.find(runs.runs_of(job_id).at(0))->stored.summary);
    }
};

TEST_F(Waiting, LaterIsRepeatedAfterOneToThirtySecondsUntilPatienceHasRunOut) {
    const auto answer = start(job_on(1, "n1"));
    const Clock::time_point began = Clock::now();
    std::vector<double> delays;
    while (Clock::now() - began < settings.patience) {
        EXPECT_EQ(children.in(job_start).task.invocation.attempt, delays.size() + 1);
        children.in(job_start).end(returned(later_code));
        EXPECT_EQ(state_of(1), "waiting");
        delays.push_back(time_until(job_start));
    }
    delays.pop_back(); // It is cut short.
    EXPECT_THAT(delays, Each(AllOf(Ge(1), Le(30.1))));
    EXPECT_LE(delays.front(), 1.6);
    EXPECT_GE(delays.back(), 20);
    EXPECT_FALSE(answer->body);

    end(job_start, returned(later_code));
    EXPECT_EQ(answer->started().code, slurm_error);
    EXPECT_TRUE(answer->started().is_owed_teardown());
    const auto ended = complete({job_on(1, "")});
    end(job_complete, returned(slurm_error));
    end(health, returned(0));
    EXPECT_FALSE(ended->completed().drain);
}

TEST_F(Waiting, ASetupThatHasRunIsTornDownWithNilIfItsJobEndsAndOneThatHasNotIsNot) {
    const auto ran = begin_outage();
    const auto held = start(job_on(2, "n2"));
    const auto ran_ended = complete({job_on(1000, "")});
    EXPECT_EQ(complete({job_on(2, "")})->completed().code, 0);
    EXPECT_FALSE(held->started().is_owed_teardown());
    EXPECT_TRUE(ran->started().teardown_needed);

    end_outage();
    EXPECT_THAT(children.running(), ElementsAre(job_complete));
    EXPECT_TRUE(std::get<Value>(teardown_arguments().at(1)).is_null());
    end(job_complete, returned(0));
    EXPECT_EQ(ran_ended->completed().code, 0);
    EXPECT_THAT(site->journal.runs, IsEmpty());
}

TEST_F(Waiting, ATeardownWakesTheOldestSetupThatAskedForLater) {
    set_up(job_on(1, "n1"));
    start(job_on(2, "n2"));
    for (int attempt = 0; attempt < 6; ++attempt) {
        time_until(job_start);
        end(job_start, returned(later_code));
    }
    simulation.run_for(2s);
    complete({job_on(1, "")});
    end(job_complete, returned(0));
    EXPECT_THAT(children.running(), ElementsAre(job_start));
}

TEST_F(Waiting, AFailureOnAHealthyFabricIsFinalAndHoldsNobodyUp) {
    const auto bad = start(job_on(1, "n1"));
    end(job_start, returned(slurm_error));
    const auto good = start(job_on(2, "n2"));
    end(job_start, returned(0, Value(2)));
    EXPECT_EQ(good->started().code, 0);
    end(health, returned(0));
    EXPECT_EQ(bad->started().code, slurm_error);
    EXPECT_THAT(bad->waits_heard, IsEmpty());
}

TEST_F(Waiting, AYesThatWasAskedForBeforeAFailureDoesNotJudgeIt) {
    start(job_on(1, "n1"));
    const auto second = start(job_on(2, "n2"));
    end(job_start, returned(slurm_error));
    end(job_start, returned(slurm_error));
    end(health, returned(0));
    end(health, returned(slurm_error));
    EXPECT_FALSE(second->body);
    EXPECT_EQ(state_of(2), "waiting");
}

TEST_F(Waiting, ACallThatHangsUntilAfterTheOutageIsTornDownAndRepeated) {
    const auto hung = start(job_on(1, "n1"));
    ManualChild& child = children.in(job_start);
    start(job_on(2, "n2"));
    children.all.back().end(returned(slurm_error));
    settle();
    end(health, returned(slurm_error));
    complete({job_on(2, "")});
    end_outage();
    end(job_complete, returned(0));

    child.end({.ending = Ending::timed_out, .elapsed = 10s});
    time_until(job_complete);
    EXPECT_EQ(std::get<JobRecord>(teardown_arguments().at(0)).job_id(), 1);
    end(job_complete, returned(0));
    end(job_start, returned(0, Value(1)));
    EXPECT_EQ(hung->started().jobinfo, Value(1));
}

TEST_F(Waiting, AfterAnOutageTeardownsGoFirstAndCallsStartGradually) {
    for (std::uint32_t job = 1; job <= 4; ++job)
        set_up(job_on(job, "old"));
    begin_outage();
    std::vector<std::shared_ptr<KeptAnswer>> answers;
    for (std::uint32_t job = 5; job <= 40; ++job)
        answers.push_back(start(job_on(job, "new")));
    for (std::uint32_t job = 1; job <= 4; ++job)
        answers.push_back(complete({job_on(job, "")}));
    fail_health_for(10 * settings.queue_timeout);
    EXPECT_THAT(children.running(), IsEmpty());
    EXPECT_TRUE(
        std::ranges::none_of(answers, [](const auto& one) { return one->body.has_value(); }));

    end_outage();
    EXPECT_THAT(children.running(), ElementsAre(job_complete, job_complete));
    simulation.run_for(500ms);
    EXPECT_THAT(children.running(), SizeIs(6));
    simulation.run_for(2s);
    EXPECT_THAT(children.running(), SizeIs(41));
}

TEST_F(Waiting, TheGradualStartEndsThoughCallsKeepComing) {
    runs.set_pause(Standstill{});
    start(job_on(1, "n1"));
    runs.set_pause({});
    settle();
    for (std::uint32_t job = 2; job < 200; ++job) {
        while (!children.running().empty())
            children.in(job_start).end(returned(0, Value(1)));
        const auto answer = start(job_on(job, "n1"));
        EXPECT_TRUE(job < 50 || answer->waits_heard.empty()) << job;
    }
}

TEST_F(Waiting, APauseUsesUpNoPatienceOfTheTeardownAfterALuaError) {
    start(job_on(1, "n1"));
    end(job_start, Outcome::of(Ending::error));
    children.in(health).end(returned(0));
    runs.set_pause(Standstill{});
    simulation.run_for(2 * settings.patience);
    runs.set_pause({});
    time_until(job_complete);
    end(job_complete, returned(slurm_error));
    end(health, returned(0));
    EXPECT_LT(time_until(job_complete), 5);
}

TEST_F(Waiting, AHealthCallThatHangsDoesNotHideTheFabricsReturn) {
    begin_outage();
    simulation.run_for(4500ms);
    EXPECT_THAT(children.running(), ElementsAre(health, health));
    children.all.back().end(returned(0));
    EXPECT_LT(time_until(job_start), 1);
}

TEST_F(Waiting, WhenPatienceRunsOutInAnOutageACallIsTriedAndItsFailureIsFinal) {
    set_up(job_on(1, "n1"));
    const auto setup = begin_outage();
    const auto teardown = complete({job_on(1, "")});
    fail_health_for(settings.patience - 1s);
    EXPECT_THAT(children.running(), IsEmpty());
    fail_health_for(2s);
    end(job_start, returned(slurm_error));
    end(job_complete, returned(slurm_error));
    EXPECT_EQ(setup->started().code, slurm_error);
    EXPECT_TRUE(teardown->completed().drain);

    fail_health_for(1h); // Failed teardowns are not repeated meanwhile, but at once afterwards.
    while (std::ranges::contains(children.running(), job_complete))
        end(job_complete, returned(0)); // That of the setup which gave up.
    EXPECT_EQ(state_of(1), "failed");
    end_outage();
    EXPECT_LT(time_until(job_complete), 1);
}

TEST_F(Waiting, APauseHasNoBoundAndUsesUpNoPatience) {
    const auto answer = start(job_on(1, "n1"));
    end(job_start, returned(later_code));
    runs.set_pause(Standstill{.reason = "firmware"});
    simulation.run_for(24h);
    EXPECT_THAT(children.running(), IsEmpty());
    EXPECT_THAT(answer->waits_heard.back().for_owner, HasSubstr("firmware"));
    runs.set_pause({});
    settle();
    end(job_start, returned(later_code));
    EXPECT_FALSE(answer->body);
}

TEST_F(Waiting, APauseHoldsBackCallsThatWereQueuedForASlot) {
    settings.max_calls = 1;
    start(job_on(1, "n1"));
    const auto queued = start(job_on(2, "n2"));
    runs.set_pause(Standstill{});
    end(job_start, returned(0, Value(1)));
    simulation.run_for(10 * settings.queue_timeout);
    EXPECT_THAT(children.running(), IsEmpty());
    runs.set_pause({});
    settle();
    EXPECT_EQ(children.in(job_start).task.invocation.attempt, 1);
    end(job_start, returned(0, Value(2)));
    EXPECT_EQ(queued->started().code, 0);
}

TEST_F(Waiting, ARequeuedJobOutwaitsQueueTimeoutBehindItsTeardownThatWaits) {
    JobRecord job = job_on(1, "n1");
    set_up(job);
    job.set("restart_cnt", 1);
    const auto again = start(job);
    for (int attempt = 0; attempt < 8; ++attempt) {
        end(job_complete, returned(later_code));
        time_until(job_complete);
    }
    end(job_complete, returned(0));
    end(job_start, returned(0, Value(2)));
    EXPECT_EQ(again->started().code, 0);
}

TEST_F(Waiting, AFailedTeardownIsRepeatedFromFiveSecondsUpToAutoRetryAndCountsAsFailedMeanwhile) {
    set_up(job_on(1, "n1"));
    complete({job_on(1, "")});
    std::vector<double> delays;
    for (int attempt = 0; attempt < 12; ++attempt) {
        end(job_complete, returned(slurm_error));
        children.in(health).end(returned(0));
        delays.push_back(time_until(job_complete));
        EXPECT_EQ(runs.counts().failed_teardowns, 1);
    }
    EXPECT_THAT(delays, Each(AllOf(Ge(5), Le(300))));
    EXPECT_LE(delays.front(), 8);
    EXPECT_GE(delays.back(), 150);
    end(job_complete, returned(0));
    EXPECT_EQ(runs.counts().failed_teardowns, 0);
}

TEST_F(Waiting, NoTeardownHealsWithAutoRetryOffOrBesideItsJobsNextRun) {
    JobRecord job = job_on(1, "n1");
    set_up(job);
    job.set("restart_cnt", 1);
    start(job);
    end(job_complete, returned(slurm_error));
    end(health, returned(0));
    end(job_start, returned(0, Value(2)));
    EXPECT_GE(time_until(job_complete, 1h), 3600);

    settings.auto_retry = 0s;
    runs.follow_settings();
    complete({job});
    end(job_complete, returned(0));
    EXPECT_GE(time_until(job_complete, 1h), 3600);
    settings.auto_retry = 300s;
    runs.follow_settings();
    EXPECT_LT(time_until(job_complete), 300);
}

TEST_F(Waiting, TheOwnerHearsWhatTheScriptSaidButNoTraceback) {
    const auto answer = start(job_on(1, "n1"));
    Outcome later = returned(later_code);
    later.message = "no key is free";
    for (int attempt = 0; attempt < 2; ++attempt) {
        end(job_start, later);
        time_until(job_start);
    }
    ASSERT_THAT(answer->waits_heard, SizeIs(2));
    EXPECT_THAT(answer->waits_heard[0].for_owner, HasSubstr("no key is free"));
    EXPECT_EQ(answer->waits_heard[1].for_owner, "");

    end(job_start, {.ending = Ending::error,
                    .message = "/etc/switch.lua:3: oops",
                    .user_messages = {"ask for fewer"}});
    end(health, returned(0));
    EXPECT_THAT(answer->started().for_owner,
                AllOf(HasSubstr("ask for fewer"), Not(HasSubstr("oops"))));
}

} // namespace
} // namespace sluarun::test
