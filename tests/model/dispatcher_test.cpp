#include "runner/supervisor/calls/dispatcher.hpp"

#include "runner/supervisor/scripts/script_source.hpp"
#include "tests/model/manual_children.hpp"
#include "tests/model/simulation.hpp"

#include <gmock/gmock.h>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Each call is named by its function.
class Dispatching : public ::testing::Test {
protected:
    Dispatching() { simulation.has_faults = false; }

    CallOrder order_of(const std::string& name, Call call = {}) {
        call.invocation = {ScriptKind::switch_script, name};
        const auto deadline = Clock::now() + settings.queue_timeout;
        const bool is_urgent = call.urgent;
        return {.call = std::move(call),
                .deadline = is_urgent ? std::nullopt : std::optional(deadline),
                .script = [this] { return script; },
                .done =
                    [this, name](const Outcome& outcome) {
                        EXPECT_TRUE(outcomes.emplace(name, outcome).second)
                            << name << " ends twice";
                    }};
    }

    CallId submit(const std::string& name, Call call = {}) {
        return dispatcher.submit(order_of(name, std::move(call)));
    }

    Simulation simulation{0};
    const Settings settings{.timeout = 7s, .max_calls = 2, .queue_timeout = 20s};
    ScriptPointer script = std::make_shared<Script>(Script{.id = 1});
    std::map<std::string, Outcome> outcomes;
    Loop loop;
    Log log{loop, settings, std::nullopt, Log::Destination::person};
    ManualChildren children;
    Dispatcher dispatcher{loop, settings, log, children};
};

TEST_F(Dispatching, ACallHasItsOwnTimeoutOrElseTheSettings) {
    submit("usual");
    submit("brief", {.timeout = 1s});
    EXPECT_EQ(children.in("usual").task.timeout, 7s);
    EXPECT_EQ(children.in("brief").task.timeout, 1s);
}

TEST_F(Dispatching, AFreeSlotGoesToAnUrgentCallFirst) {
    for (const char* name : {"first", "second", "third"})
        submit(name);
    submit("urgent", {.urgent = true});
    children.in("first").end();
    EXPECT_THAT(children.running(), ElementsAre("second", "urgent"));
}

TEST_F(Dispatching, OnlyAnOrdinaryCallExpiresInTheQueue) {
    for (const char* name : {"first", "second", "third"})
        submit(name);
    submit("urgent", {.urgent = true});
    simulation.run_for(19s);
    EXPECT_THAT(outcomes, IsEmpty());
    simulation.run_for(1h);
    EXPECT_EQ(outcomes.at("third").why_not_run, NotRun::no_slot);
    EXPECT_EQ(outcomes.size(), 1);
}

TEST_F(Dispatching, ACallThatExpiresInItsSlotSaysWhatItLacked) {
    children.shortage = "cannot fork";
    submit("childless");
    CallOrder unread = order_of("unread");
    unread.await_script = [](CallId) {};
    dispatcher.submit(std::move(unread));
    simulation.run_for(21s);
    dispatcher.obstacle = [] { return "locked"; };
    submit("locked out");
    simulation.run_for(21s);
    EXPECT_EQ(outcomes.at("childless").why_not_run, NotRun::no_child);
    EXPECT_THAT(outcomes.at("childless").message, HasSubstr("cannot fork"));
    EXPECT_EQ(outcomes.at("unread").why_not_run, NotRun::no_script);
    EXPECT_EQ(outcomes.at("locked out").why_not_run, NotRun::state_dir);
}

TEST_F(Dispatching, OnlyItsOwnDeadlineEndsACallsWaitForAScriptThatCannotBeRead) {
    simulation.file_system_hangs = true;
    ScriptSource source(loop, settings, dispatcher, log, "switch.lua", ScriptKind::switch_script);
    for (const char* name : {"early", "late"}) {
        CallOrder order = order_of(name);
        order.script = nullptr;
        source.submit(std::move(order));
        simulation.run_for(19s);
        EXPECT_FALSE(outcomes.contains(name));
        simulation.run_for(1min);
        EXPECT_EQ(outcomes.at(name).why_not_run, NotRun::no_script);
        EXPECT_THAT(outcomes.at(name).message, HasSubstr("switch.lua hangs"));
    }
}

TEST_F(Dispatching, ACallThatFindsItsChildDeadGetsAnother) {
    submit("call");
    children.in("call").end(Outcome::not_run(NotRun::no_child, "died"));
    children.in("call").end();
    EXPECT_EQ(outcomes.at("call").ending, Ending::returned);
    EXPECT_EQ(children.all.size(), 2);
}

TEST_F(Dispatching, ACancelKillsARunningCallAndWithdrawsAQueuedOne) {
    const CallId running = submit("running");
    submit("other");
    dispatcher.cancel(submit("queued"));
    EXPECT_FALSE(dispatcher.withdraw(running, "too late"));
    dispatcher.cancel(running);
    EXPECT_EQ(outcomes.at("queued").why_not_run, NotRun::withdrawn);
    EXPECT_EQ(outcomes.at("running").ending, Ending::cancelled);
    EXPECT_THAT(children.running(), ElementsAre("other"));
}

TEST_F(Dispatching, AResidentsCallsRunInTurnInOneChildUntilItDies) {
    const ResidentId resident = dispatcher.new_resident();
    submit("first", {.resident = resident});
    submit("second", {.resident = resident, .needs_state = true});
    EXPECT_THAT(children.running(), ElementsAre("first"));
    children.in("first").end();
    children.in("second").end();
    ASSERT_EQ(children.all.size(), 1);
    children.all.front().die();
    submit("third", {.resident = resident, .needs_state = true});
    EXPECT_EQ(outcomes.at("third").why_not_run, NotRun::state_lost);
}

TEST_F(Dispatching, AFunctionThatTheScriptHadMustNotBeMissing) {
    script = std::make_shared<Script>(Script{.id = 2, .facts = {{{"known"}}}});
    submit("known");
    submit("unknown");
    children.in("known").end({Ending::undefined});
    children.in("unknown").end({Ending::undefined});
    EXPECT_EQ(outcomes.at("known").ending, Ending::load_failed);
    EXPECT_EQ(outcomes.at("unknown").ending, Ending::undefined);
}

} // namespace
} // namespace sluarun::test
