#include "runner/supervisor/switch/runs/run_life.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace sluarun {
namespace {

using enum RunAction;
using enum RunEvent;
using Actions = std::vector<RunAction>;
using P = Phase;

constexpr Circumstances blocking{.retries = 2, .script_blocks = true};

struct Transition {
    Phase from;
    RunEvent event;
    Phase to;
    Actions actions;
};

const Actions closing{answer_start, answer_complete, retire};

/// For a run with nothing else to its name. Every pair that is not here does nothing.
const std::vector<Transition> transitions{
    {P::queued, turn_came, P::recording_start, {record}},
    {P::queued, start_cancelled, P::closed, closing},
    {P::queued, start_withdrawn, P::closed, closing},
    {P::queued, end_requested, P::closed, closing},
    {P::recording_start, recorded, P::setup, {run_setup}},
    {P::recording_start, record_failed, P::erasing, {erase}},
    {P::recording_start, start_cancelled, P::erasing, {erase}},
    {P::recording_start, start_withdrawn, P::erasing, {erase}},
    {P::setup, start_withdrawn, P::setup, {drop_call}},
    {P::setup, setup_raised, P::abandoned, {note, answer_start, wait_for_host}},
    {P::setup, start_cancelled, P::setup, {stop_call}},
    {P::setup, setup_gave_jobinfo, P::recording_jobinfo, {record}},
    {P::setup, setup_left_nothing, P::erasing, {erase}},
    {P::setup, setup_left_unknown, P::abandoned, {note, answer_start, wait_for_host}},
    {P::setup, setup_declined, P::erasing, {erase}},
    {P::setup, call_held_back, P::setup_wait, {wait_out_trouble}},
    {P::setup_wait, turn_came, P::setup, {run_setup}},
    {P::setup_wait, start_cancelled, P::erasing, {erase}},
    {P::setup_wait, start_withdrawn, P::erasing, {erase}},
    {P::setup_wait, end_requested, P::erasing, {erase}},
    {P::undoing, start_cancelled, P::undoing, {stop_call}},
    {P::undoing, teardown_succeeded, P::setup, {run_setup}},
    {P::undoing, call_held_back, P::setup_wait, {wait_out_trouble}},
    {P::undoing, teardown_asked_again, P::abandoned, {note, answer_start, wait_for_host}},
    {P::undoing, teardown_failed, P::abandoned, {note, answer_start, wait_for_host}},
    {P::undoing, teardown_lost, P::abandoned, {note, answer_start, wait_for_host}},
    {P::undoing, teardown_stopped, P::abandoned, {note, answer_start, wait_for_host}},
    {P::recording_jobinfo, recorded, P::up, {answer_start}},
    {P::recording_jobinfo, record_failed, P::abandoned, {note, answer_start, wait_for_host}},
    {P::up, end_requested, P::recording_teardown, {record}},
    {P::up, start_withdrawn, P::abandoned, {note, wait_for_host}},
    {P::up, forgotten, P::erasing, {erase}},
    {P::abandoned, end_requested, P::recording_teardown, {record}},
    {P::abandoned, retry_requested, P::recording_teardown, {record}},
    {P::abandoned, timer_fired, P::recording_teardown, {record}},
    {P::abandoned, forgotten, P::erasing, {erase}},
    {P::recording_teardown, recorded, P::teardown, {run_teardown}},
    {P::recording_teardown, record_failed, P::teardown, {run_teardown}},
    {P::teardown, teardown_succeeded, P::erasing, {erase}},
    {P::teardown, teardown_asked_again, P::retry_wait, {note, wait_retry_interval}},
    {P::teardown, teardown_failed, P::failed, {note, answer_complete, wait_to_heal}},
    {P::teardown, teardown_lost, P::retry_wait, {note, wait_briefly}},
    {P::teardown, teardown_stopped, P::retry_wait, {note, wait_briefly}},
    {P::teardown, teardown_cancelled, P::teardown, {stop_call}},
    {P::teardown, call_held_back, P::teardown_wait, {wait_out_trouble}},
    {P::teardown_wait, turn_came, P::teardown, {note, run_teardown}},
    {P::teardown_wait, retry_requested, P::teardown, {note, run_teardown}},
    {P::teardown_wait, teardown_cancelled, P::failed, {answer_complete, wait_to_heal}},
    {P::teardown_wait, forgotten, P::erasing, {erase}},
    {P::retry_wait, timer_fired, P::teardown, {note, run_teardown}},
    {P::retry_wait, retry_requested, P::teardown, {note, run_teardown}},
    {P::retry_wait, teardown_cancelled, P::failed, {answer_complete, wait_to_heal}},
    {P::retry_wait, forgotten, P::erasing, {erase}},
    {P::postponed, turn_came, P::teardown, {note, run_teardown}},
    {P::postponed, retry_requested, P::teardown, {note, run_teardown}},
    {P::postponed, teardown_cancelled, P::failed, {answer_complete, wait_to_heal}},
    {P::postponed, forgotten, P::erasing, {erase}},
    {P::failed, end_requested, P::recording_teardown, {record}},
    {P::failed, retry_requested, P::recording_teardown, {record}},
    {P::failed, timer_fired, P::recording_teardown, {record}},
    {P::failed, forgotten, P::erasing, {erase}},
    {P::erasing, recorded, P::closed, closing},
    {P::erasing, record_failed, P::closed, closing},
};

TEST(RunLife, EveryEventInEveryPhaseDoesWhatTheTableSays) {
    for (int phase = 0; phase <= static_cast<int>(P::closed); ++phase)
        for (int event = 0; event <= static_cast<int>(RunEvent::last); ++event) {
            Transition expected{P(phase), RunEvent(event), P(phase), {}};
            for (const Transition& listed : transitions)
                if (listed.from == expected.from && listed.event == expected.event)
                    expected = listed;
            RunLife life{.phase = expected.from};
            if (life.phase == P::undoing)
                life.leftover = Leftover::unknown;
            EXPECT_EQ(advance(life, expected.event, blocking), expected.actions)
                << phase << ' ' << event;
            EXPECT_EQ(life.phase, expected.to) << phase << ' ' << event;
        }
}

Phase after(Phase phase, std::initializer_list<RunEvent> events, Circumstances given = blocking) {
    RunLife life{.phase = phase};
    for (const RunEvent event : events)
        advance(life, event, given);
    return life.phase;
}

TEST(RunLife, AnEndDuringTheSetupIsRememberedAndHoldsTheNodes) {
    const Circumstances unblocked{.retries = 2};
    EXPECT_EQ(after(P::setup, {end_requested, setup_left_unknown}), P::recording_teardown);
    EXPECT_EQ(after(P::setup, {end_requested, setup_left_nothing, recorded}), P::closed);
    EXPECT_EQ(after(P::setup,
                    {end_requested, setup_gave_jobinfo, recorded, recorded, teardown_asked_again},
                    unblocked),
              P::retry_wait);
}

TEST(RunLife, EagainIsRetriedOnlyWhileNodesAreHeldAndRetriesAreLeft) {
    const auto again = {end_requested, recorded, teardown_asked_again};
    EXPECT_EQ(after(P::up, again, {.retries = 2}), P::failed);
    EXPECT_EQ(after(P::up, again, {.retries = 0, .script_blocks = true}), P::failed);
    EXPECT_EQ(after(P::up, again, {.retries = 2, .host_holds = true}), P::retry_wait);
    EXPECT_EQ(after(P::up, again, {2, true, false}), P::failed);
    EXPECT_EQ(after(P::teardown, {teardown_asked_again, timer_fired, teardown_asked_again,
                                  timer_fired, teardown_asked_again}),
              P::failed);
}

TEST(RunLife, ACancelStopsWhatHasNotBegunAndALostTeardownIsNotRepeatedForever) {
    EXPECT_EQ(after(P::recording_start, {start_cancelled}), P::erasing);
    EXPECT_EQ(after(P::recording_teardown, {teardown_cancelled, recorded}), P::failed);
    EXPECT_EQ(after(P::teardown, {teardown_cancelled, teardown_asked_again}), P::failed);
    EXPECT_EQ(after(P::teardown, {teardown_cancelled, teardown_succeeded}), P::erasing);
    EXPECT_EQ(
        after(P::teardown, {teardown_lost, timer_fired, teardown_lost, timer_fired, teardown_lost}),
        P::failed);
}

TEST(RunLife, ARequestAfterACancelGetsItsTeardown) {
    EXPECT_EQ(after(P::recording_teardown, {teardown_cancelled, end_requested, recorded}),
              P::teardown);
    EXPECT_EQ(
        after(P::teardown, {teardown_cancelled, end_requested, teardown_stopped, timer_fired}),
        P::teardown);
}

TEST(RunLife, ASetupThatNoStartWantsAnyMoreDoesNotStayUp) {
    EXPECT_EQ(
        after(P::setup, {start_withdrawn, setup_gave_jobinfo, recorded}, {.is_wanted = false}),
        P::abandoned);
    EXPECT_EQ(after(P::up, {start_withdrawn, start_repeated, recorded}), P::up);
    EXPECT_EQ(after(P::up, {start_withdrawn, timer_fired, start_repeated}), P::recording_teardown);
}

TEST(RunLife, TheTeardownAfterALuaErrorIsRepeatedUntilPatienceRunsOutAndNeverFails) {
    for (const RunEvent ending : {teardown_failed, teardown_asked_again, teardown_lost}) {
        const auto events = {setup_raised, timer_fired, recorded, ending};
        EXPECT_EQ(after(P::setup, events, {}), P::retry_wait);
        EXPECT_EQ(after(P::setup, events, {.out_of_patience = true}), P::erasing);
    }
}

TEST(RunLife, TheTeardownAfterALuaErrorWaitsOutALaterRunOfItsJobHoweverLong) {
    constexpr Circumstances followed{.out_of_patience = true, .has_live_successor = true};
    EXPECT_EQ(after(P::setup, {setup_raised, timer_fired, recorded, retry_requested, turn_came},
                    followed),
              P::postponed);
    EXPECT_EQ(after(P::setup, {setup_left_unknown, timer_fired, recorded}, followed), P::teardown);
}

/// Plays the journal, the script and the fabric for one run, and checks each action against them.
class World {
public:
    explicit World(unsigned seed) : random_(seed) {}

    bool is_over() const { return life_.phase == P::closed; }

    void step() {
        std::vector<RunEvent> possible{turn_came,       start_cancelled,    end_requested,
                                       retry_requested, teardown_cancelled, timer_fired,
                                       start_withdrawn};
        possible.insert(possible.end(), awaited_.begin(), awaited_.end());
        if (random_() % 50 == 0)
            possible.push_back(forgotten);
        if (random_() % 40 == 0 && journalled_)
            restart();
        else
            deliver(possible[random_() % possible.size()]);
    }

private:
    void deliver(RunEvent event) {
        if (std::ranges::contains(awaited_, event))
            awaited_.clear();
        if (event == recorded && writing_)
            journalled_ = std::exchange(writing_, std::nullopt);
        const Actions actions = advance(life_, event, {2, random_() % 2 == 0});
        if (life_.phase == P::erasing && !was_set_up_ && !actions.empty())
            awaited_.clear(); // Its write is overtaken.
        if (event == setup_left_nothing || event == teardown_succeeded ||
            (event == forgotten && !actions.empty()))
            fabric_holds_ = false;
        for (const RunAction action : actions)
            perform(action);
        const bool may_rest = life_.phase == P::queued || life_.phase == P::up ||
                              life_.phase == P::failed || is_over();
        EXPECT_TRUE(may_rest || !awaited_.empty() || timer_set_) << "the run is stuck";
        EXPECT_FALSE(life_.phase == P::up && life_.end_requested) << "an end was lost";
    }

    void perform(RunAction action) {
        const auto await = [&](std::vector<RunEvent> events) {
            EXPECT_TRUE(awaited_.empty()) << "two things at once";
            awaited_ = std::move(events);
            timer_set_ = false;
        };
        if (action == record) {
            writing_ =
                life_.phase == P::recording_jobinfo ? RunState::up : public_state(life_.phase);
            await({recorded, recorded, record_failed});
        } else if (action == erase || action == retire) {
            EXPECT_FALSE(fabric_holds_) << "a teardown was forgotten";
            journalled_ = writing_ = std::nullopt;
            if (action == erase)
                await({recorded, record_failed});
        } else if (action == run_setup) {
            EXPECT_TRUE(journalled_) << "a setup began before its run was durable";
            EXPECT_FALSE(std::exchange(was_set_up_, true)) << "a setup was repeated";
            fabric_holds_ = true;
            await({setup_gave_jobinfo, setup_left_nothing, setup_left_unknown, setup_raised});
        } else if (action == run_teardown) {
            await({teardown_succeeded, teardown_asked_again, teardown_failed, teardown_lost,
                   teardown_stopped});
        } else if (action == answer_start && life_.phase == P::up) {
            EXPECT_EQ(journalled_, RunState::up) << "a jobinfo was told before it was durable";
        }
        timer_set_ = timer_set_ || action == wait_for_host || action == wait_retry_interval ||
                     action == wait_briefly || action == back_off;
    }

    void restart() {
        life_ = recovered_life({.state = *journalled_});
        awaited_.clear();
        writing_.reset();
        deliver(timer_fired);
    }

    std::mt19937 random_;
    RunLife life_;
    std::vector<RunEvent> awaited_;
    std::optional<RunState> writing_;
    std::optional<RunState> journalled_;
    bool timer_set_ = false;
    bool was_set_up_ = false;
    bool fabric_holds_ = false;
};

TEST(RunLife, NoOrderOfEventsAndRestartsOverlapsCallsOrForgetsATeardown) {
    for (unsigned seed = 0; seed < 5000 && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        World world(seed);
        for (int steps = 0; steps < 10'000 && !world.is_over(); ++steps)
            world.step();
        EXPECT_TRUE(world.is_over());
    }
}

} // namespace
} // namespace sluarun
