// The controller's and the nodes' API, through real children.
#include "client/hres/controller.hpp"
#include "client/hres/node.hpp"
#include "tests/hres/script.hpp"
#include "tests/support/process_test.hpp"
#include "tests/support/program.hpp"

#include <gmock/gmock.h>

#include <csignal>
#include <future>

namespace sluarun::hres {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using test::eventually;
using testing::HasSubstr;

template <typename T>
struct Awaited {
    std::shared_ptr<std::promise<T>> promise = std::make_shared<std::promise<T>>();
    std::shared_future<T> future = promise->get_future();

    auto callback() const {
        return [promise = promise](const T& value) { promise->set_value(value); };
    }
    bool has_come() const { return future.wait_for(0s) == std::future_status::ready; }
    T get() const {
        if (future.wait_for(test::patience) != std::future_status::ready)
            throw std::runtime_error("no answer");
        return future.get();
    }
};

template <typename T = Verdict, typename Host, typename Member, typename... Arguments>
T ask(Host& host, Member member, const Arguments&... arguments) {
    const Awaited<T> answer;
    std::invoke(member, host, arguments..., answer.callback());
    return answer.get();
}

class HresApi : public test::ProcessTest {
protected:
    HresApi() {
        job.set("job_id", 7);
        job.set("sluid", "s8FJ2K0000A100");
        job.set("nodes", "n[1-2]");
    }

    void open(const std::string& behaviour, Duration timeout = test::patience) {
        const std::string path = scratch.write("hres.lua", test::hres_script(behaviour));
        for (const char* name : {"A", "B", "C"})
            resources.push_back({name, {{"path", path}}, {{"L1", "n1", 4, 1}, {"L2", "n2", 4}}});
        client = *Client::open({.settings = {.timeout = timeout},
                                .context = {.dry_run = true},
                                .directory = scratch.folder(),
                                .program_folder = SLUARUN_BUILD_DIR "/bin"});
        const auto keep = [this](const std::string& name, const Verdict&, const auto& changes) {
            const std::lock_guard lock(mutex_);
            changes_[name].push_back(changes);
        };
        controller = Controller::make(*client, {}, {.maintained = keep});
    }

    Creation create() { return ask<Creation>(controller, &Controller::create_contexts, resources); }

    void open_and_create(const std::string& behaviour, Duration timeout = test::patience) {
        open(behaviour, timeout);
        ASSERT_EQ(create().verdict.message, "");
        calls();
    }

    /// Asks in the wrong order, and for a resource without a context too.
    Preparation prerun(const std::string& names = "CXBA") {
        std::vector<Prep> preps;
        for (const char name : names)
            preps.push_back({{name}, {{{2, "L1", "n1"}}}, Pairs{{"k", "v"}}});
        const Awaited<Preparation> answer;
        async = {};
        controller->prerun(job, preps, answer.callback(), async.callback());
        return answer.get();
    }

    Verdict revoke(const Preparation& run) {
        return ask(controller, &Controller::revoke, job, run.preps);
    }
    Verdict epilog(const Preparation& run) {
        return ask(controller, &Controller::epilog, job, run.preps);
    }

    /// What has been noted since the last look, but for lines that start with `ignored`.
    std::string calls(const std::string& ignored = "async_prerun") {
        std::string joined;
        for (const auto lines = scratch.lines("calls"); lines_seen_ < lines.size(); ++lines_seen_)
            if (!lines[lines_seen_].starts_with(ignored))
                joined += (joined.empty() ? "" : ", ") + lines[lines_seen_];
        return joined;
    }

    std::vector<std::vector<LayerChange>> changes(const std::string& resource) {
        const std::lock_guard lock(mutex_);
        return changes_[resource];
    }

    void TearDown() override { client.reset(); }

    JobRecord job;
    std::vector<Resource> resources;
    std::unique_ptr<Client> client;
    std::shared_ptr<Controller> controller;
    Awaited<Preparation> async;

private:
    std::mutex mutex_;
    std::map<std::string, std::vector<std::vector<LayerChange>>> changes_;
    std::size_t lines_seen_ = 0;
};

TEST_F(HresApi, PrerunsGoInOrderAndEveryUndoInReverse) {
    open_and_create("function on.epilog(name) return name == 'B' and 7500 end");
    const Preparation run = prerun();
    EXPECT_FALSE(run.async_running);
    const Verdict verdict = epilog(run);
    EXPECT_EQ(verdict.code, -1);
    EXPECT_EQ(verdict.resource, "B");
    EXPECT_EQ(calls(), "prerun A, prerun B, prerun C, epilog C, epilog B, epilog A");
    EXPECT_TRUE(revoke(prerun()).ok());
    EXPECT_EQ(calls(), "prerun A, prerun B, prerun C, revoke C, revoke B, revoke A");
    EXPECT_EQ(prerun("X").preps, pack_preps({}));
    EXPECT_TRUE(ask(controller, &Controller::stop).ok());
    EXPECT_EQ(calls(), "destroy_context A, destroy_context B, destroy_context C");
    EXPECT_EQ(prerun().verdict.code, 7500);
    EXPECT_EQ(epilog(run).code, -1);
}

TEST_F(HresApi, EachWayToEndAPrerunHasItsCodeAndItsRevokes) {
    open_and_create(R"(
        function on.create_context() made = true end
        function on.revoke() assert(made) end
        function on.prerun(name)
            assert(made and slurm.EAGAIN == nil)
            if name == "B" then return dofile("ending.lua") end
        end)");
    [[maybe_unused]] const auto stop_the_hang = std::async(std::launch::async, [&] {
        if (eventually([&] { return scratch.has("hung"); }))
            client->flush();
    });
    const std::string plain = "revoke A";
    const std::string killed = "create_context B, revoke B, revoke A";
    for (const auto& [ending, code, revokes] :
         std::initializer_list<std::tuple<std::string, int, std::string>>{
             {"touch('hung') hang()", 7500, killed},
             {"return slurm.ERROR", -1, plain},
             {"return '3.9'", 3, plain},
             {"return slurm.ESLURM_HRES_REMOTE_FAIL, 'no message'", 7500, plain},
             {"error('no token')", 7405, plain},
             {"return 0, ('x'):rep(1 << 30)", 7406, killed},
             {"return 0, ('x'):rep(5 << 20)", -1, "revoke B, revoke A"},
             {"os.exit(0)", -1, killed},
             {"os.execute('kill -KILL $PPID')", -1, killed},
             {"return false", 0, "prerun C"},
             {"return 'text'", 0, "prerun C"},
             {"return {}", 0, "prerun C"},
         }) {
        scratch.write("ending.lua", ending);
        const Preparation run = prerun();
        EXPECT_EQ(run.verdict.code, code) << ending << ": " << run.verdict.message;
        EXPECT_EQ(run.verdict.message.ends_with("no token"), code == 7405) << run.verdict.message;
        EXPECT_EQ(run.preps == pack_preps({}), code != 0) << ending;
        EXPECT_EQ(calls(), "prerun A, prerun B, " + revokes) << ending;
    }
}

TEST_F(HresApi, GlobalsLastInTheSharedStateUntilAnEditThatLoads) {
    const std::string counting = "function on.validate_args(_, _, args) n = (n or 0) + args.add "
                                 "return n end";
    open_and_create(counting);
    const auto add = [&](const char* resource) {
        return ask(controller, &Controller::validate, resource, Pairs{{"add", "2"}}).code;
    };
    EXPECT_EQ((std::vector{add("A"), add("A"), add("B"), add("X")}), (std::vector{2, 4, 2, 0}));
    scratch.write("hres.lua", "function hres_validate_args() return 99 end");
    EXPECT_EQ(add("A"), 6);
    scratch.write("hres.lua", test::hres_script(counting + " -- edited"));
    EXPECT_EQ(add("A"), 2);
    EXPECT_THAT(calls(), testing::Not(HasSubstr("create_context")));
}

TEST_F(HresApi, AStateThatDiedBetweenCallsIsCreatedAgain) {
    open_and_create(R"(
        function on.create_context(name) ready = os.execute("echo $PPID >pid." .. name) end
        function on.epilog() return ready and 0 or -1 end)");
    const Preparation run = prerun("A");
    const pid_t child = std::stoi(scratch.read("pid.A"));
    ::kill(child, SIGKILL);
    ASSERT_TRUE(eventually([&] { return ::kill(child, 0) != 0; }));
    EXPECT_TRUE(epilog(run).ok());
    EXPECT_EQ(calls(), "prerun A, create_context A, epilog A");
}

TEST_F(HresApi, ThePayloadAndTheArgumentsReachTheNodes) {
    open_and_create(R"(
        function on.prerun(name) return 0, ({A = "\0\255", B = 12, C = {}})[name] end
        function on.task_prolog(name, prep, job, node_tid, global_tid, env)
            assert(next(env) == nil and env.MISSING == nil and not used)
            used = true
            local layer = prep.layers[1]
            note(#(prep.payload or "nothing"), prep.plugin_args.k, layer.name, layer.count,
                 layer.nodes, job.job_id, job.sluid, job.nodes, node_tid, global_tid, env.HOME)
            return ({A = 7500, B = -1, C = 7405})[name]
        end)");
    auto preps = *unpack_preps(prerun().preps);
    EXPECT_EQ(preps->at(0).payload, "\0\xff"s);
    calls();
    const Node node(*client);
    const Task task{1, 5, {{"HOME", "/h"}}};
    EXPECT_EQ(ask(node, &Node::task_prolog, job, pack_preps(preps), task).code, -1);
    const std::string seen = " v L1 2 n1 7 s8FJ2K0000A100 n[1-2] 1 5 /h";
    EXPECT_EQ(calls(), "task_prolog A, 2" + seen + ", task_prolog B, 2" + seen +
                           ", task_prolog C, 7" + seen);

    preps->at(1).plugin_id = 9;
    EXPECT_EQ(ask(node, &Node::job_epilog, job, pack_preps(preps)).message,
              "plugin 9 is not loaded");
    EXPECT_EQ(calls(), "job_epilog C, job_epilog A");
    EXPECT_TRUE(ask(node, &Node::job_prolog, job, pack_preps({})).ok());
    EXPECT_THAT(ask(node, &Node::job_prolog, job, "junk"s).message, HasSubstr("unreadable"));
}

constexpr const char* slow_async = R"(
    function on.prerun(name) return name == "B" and 1, "first" end
    function on.async_prerun(name, _, _, prep)
        wait_for("go")
        return 0, name == "A" and prep.payload .. " second" or ""
    end
    function on.revoke(_, _, _, prep) note(prep.payload, tostring(prep.async_running)) end
    on.epilog = on.revoke)";

TEST_F(HresApi, AnAsyncPrerunReplacesThePayloadUnlessItGivesNone) {
    open_and_create(slow_async);
    const Preparation run = prerun("AC");
    EXPECT_TRUE(run.async_running);
    EXPECT_TRUE((*unpack_preps(run.preps))->at(0).async_running);
    scratch.write("go", "");
    EXPECT_TRUE(epilog(async.get()).ok());
    EXPECT_EQ(calls(), "prerun A, prerun C, epilog C, first false, epilog A, first second false");
}

TEST_F(HresApi, AnUndoNeitherWaitsForTheAsyncPrerunNorStopsIt) {
    open_and_create(slow_async);
    EXPECT_TRUE(epilog(prerun("A")).ok());
    EXPECT_EQ(calls(), "prerun A, epilog A, first true");
    const auto overtaken = async;
    EXPECT_EQ(prerun("A").verdict.code, 7500);

    job.set("job_id", 8);
    EXPECT_TRUE(prerun("AB").async_running);
    EXPECT_EQ(calls(), "prerun A, prerun B, revoke A, first true");

    const Awaited<Verdict> stopped;
    controller->stop(stopped.callback());
    EXPECT_FALSE(overtaken.has_come());
    scratch.write("go", "");
    EXPECT_TRUE(stopped.get().ok());
    ASSERT_TRUE(overtaken.has_come() && async.has_come());
    EXPECT_TRUE(overtaken.get().dropped && async.get().dropped);
}

TEST_F(HresApi, ARevokeThatComesDuringThePrerunsFollowsThem) {
    open_and_create("function on.prerun() wait_for('go') end");
    controller->prerun(job, {{"A"}, {"B"}}, [](const Preparation&) {}, {});
    const Awaited<Verdict> revoked;
    controller->revoke(job, pack_preps({}), revoked.callback());
    ASSERT_TRUE(eventually([&] { return calls() == "prerun A"; }));
    scratch.write("go", "");
    EXPECT_TRUE(revoked.get().ok());
    EXPECT_EQ(calls(), "prerun B, revoke B, revoke A");
}

TEST_F(HresApi, MaintenanceHandsBackWhatChangedAndASlowOneDelaysNoOther) {
    open(R"(
        function on.create_context(_, _, layers) shared = true return layers[1].used end
        function on.maintenance(name, _, layers)
            if name == "A" then return wait_for("go") end
            assert(not shared and layers[1].used == 1 and layers[1].down == nil)
            round = (round or 0) + 1
            if round == 1 then layers[1].disable_layer = 0; layers[2].down = true; error("late") end
            if round == 2 then layers[1] = nil; layers[2].disable_layer = nil; return -1 end
            if round == 3 then layers[1].disable_layer = false; os.exit(1) end
        end)");
    resources[0].maintenance_cycle = resources[1].maintenance_cycle = 5ms;
    ASSERT_TRUE(create().verdict.ok());
    ASSERT_TRUE(eventually([&] { return changes("B").size() >= 4; }));
    auto seen = changes("B");
    seen.resize(4);
    EXPECT_EQ(seen, (decltype(seen){{{0, "L1", true, false}, {1, "L2", true, true}},
                                    {{1, "L2", false, false}},
                                    {},
                                    {{1, "L2", true, true}}}));
    EXPECT_TRUE(changes("A").empty());

    const Awaited<Verdict> stopped;
    controller->stop(stopped.callback());
    scratch.write("go", "");
    EXPECT_TRUE(stopped.get().ok());
    EXPECT_FALSE(changes("A").empty());
    EXPECT_TRUE(changes("C").empty());
    EXPECT_THAT(calls(),
                testing::EndsWith("destroy_context A, destroy_context B, destroy_context C"));
}

TEST_F(HresApi, ACreationThatHangsDisablesTheLayersAndIsTriedAgain) {
    open(R"(function on.create_context(name)
                if name == "A" then wait_for("go") end
                return name == "C" and slurm.ESLURM_HRES_MAINTENANCE_DOWN
            end)",
         2s);
    const Creation creation = create();
    EXPECT_TRUE(creation.verdict.ok());
    EXPECT_THAT(creation.disabled, testing::ElementsAre("A", "C"));
    calls();
    EXPECT_EQ(prerun("A").verdict.code, 7500);
    EXPECT_EQ(calls(), "create_context A");
    scratch.write("go", "");
    EXPECT_TRUE(prerun("AC").verdict.ok());
    EXPECT_EQ(calls(), "create_context A, prerun A, prerun C");
}

TEST_F(HresApi, ContextsAreRebuiltAndAFatalOneLeavesNone) {
    open_and_create("");
    const Preparation run = prerun();
    calls();
    resources.erase(resources.begin() + 1);
    controller->create_contexts(resources, [](const Creation&) {});
    EXPECT_TRUE(epilog(run).ok());
    EXPECT_EQ(calls(), "destroy_context A, destroy_context B, destroy_context C, "
                       "create_context A, create_context C, epilog C, epilog A");

    resources[1].config = {};
    EXPECT_EQ(create().verdict.message, "hres/lua: HRES C has no 'path' in its plugin config");
    EXPECT_THAT(calls(), testing::EndsWith("create_context A, destroy_context A"));
    resources[1].config = {
        {"path", scratch.write("short.lua", test::hres_script("") + "hres_maintenance = nil")}};
    const Verdict verdict = create().verdict;
    EXPECT_EQ(verdict.code, -1);
    EXPECT_THAT(verdict.message, testing::EndsWith("required functions: hres_maintenance"));
    EXPECT_EQ(calls(), "create_context A, destroy_context A");
}

TEST_F(HresApi, APrerunLostWithItsSupervisorIsRevokedByTheNext) {
    open_and_create("on.prerun = hang");
    const Awaited<Preparation> prepared;
    controller->prerun(job, {{"A"}}, prepared.callback(), {});
    ASSERT_TRUE(eventually([&] { return calls() == "prerun A"; }));
    ASSERT_EQ(::kill(test::descendants_named("sluarun-supervisor").at(0), SIGKILL), 0);
    EXPECT_EQ(prepared.get().verdict.code, 7500);
    EXPECT_EQ(calls(), "create_context A, revoke A");
}

TEST_F(HresApi, ClosingTheClientAnswersEveryRequest) {
    open_and_create("on.prerun = hang");
    const Awaited<Preparation> prepared;
    const Awaited<Verdict> stopped;
    controller->prerun(job, {{"A"}}, prepared.callback(), {});
    controller->stop(stopped.callback());
    ASSERT_TRUE(eventually([&] { return calls() == "prerun A"; }));
    controller.reset();
    client.reset();
    ASSERT_TRUE(prepared.has_come() && stopped.has_come());
    EXPECT_EQ(prepared.get().verdict.code, 7500);
}

} // namespace
} // namespace sluarun::hres
