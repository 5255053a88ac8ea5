#include "tests/client/host.hpp"
#include "tests/support/program.hpp"

#include <gmock/gmock.h>

#include <span>

namespace sluarun::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

const std::string blocks = "function slurm_switch_block_job_complete() return true end\n";

class Api : public ProcessTest {
protected:
    Lines calls() const { return scratch.lines("calls"); }
    void open_gate() const { scratch.write("go", ""); }
};

TEST_F(Api, AKeptJobinfoIsTheHostsAndTheTeardownGetsItToo) {
    Host host(scratch);
    const Asked& start = host.start({5, "note(job.sluid)"}).answer();
    const Asked& end = host.complete({5}).answer();
    host.close();
    EXPECT_EQ(std::tuple(start.rc, start.teardown_needed, start.cause), std::tuple(0, false, ""));
    EXPECT_NE(start.answerer, start.asker);
    EXPECT_EQ(json_of(start.kept.get()), R"({"vni":5})");
    EXPECT_EQ(std::tuple(end.mode, end.sluid, end.rc, end.drain),
              std::tuple(SLUARUN_COMPLETE_ASYNC, start.sluid, 0, false));

    std::array<char, SLUARUN_SLUID_TEXT_SIZE> text{};
    sluarun_sluid_t read_back = 0;
    ASSERT_EQ(sluarun_sluid_to_text(start.sluid, text.data()), 0);
    ASSERT_EQ(sluarun_sluid_from_text(text.data(), &read_back), 0);
    EXPECT_EQ(read_back, start.sluid);
    EXPECT_THAT(calls(), ElementsAre("setup 5", text.data(), "teardown 5 5"));
}

TEST_F(Api, UndoTearsTheSetupDownAndDoneDoesNot) {
    Host host(scratch);
    host.start({1}, [] { return SLUARUN_START_DONE; }).answer();
    host.start({2}, [] { return SLUARUN_START_UNDO; });
    EXPECT_TRUE(host.called("teardown 2 2"));
    host.close();
    EXPECT_THAT(calls(), ElementsAre("setup 1", "setup 2", "teardown 2 2"));
}

TEST_F(Api, TestOnlyAndNoNetworkJobsGetNoTicketAndNoCall) {
    Host host(scratch);
    sluarun_ticket_t ticket = 1;
    EXPECT_EQ(
        sluarun_job_start(host.client(), Job{}.build().get(), true, nullptr, nullptr, &ticket), 0);
    EXPECT_EQ(ticket, 0);
    EXPECT_EQ(host.start({.has_network = false}).ticket, 0);
    EXPECT_EQ(host.complete({.has_network = false}).mode, SLUARUN_COMPLETE_SYNC);
    EXPECT_TRUE(host.lives(2));
    EXPECT_THAT(calls(), ElementsAre("setup 2", "teardown 2 2"));
}

TEST_F(Api, AFailedSetupSaysWhyAndWhetherATeardownIsOwed) {
    Host host(scratch);
    std::uint32_t id = 0;
    for (const auto& [lua, cause, owed] : {std::tuple("return -1, 'no VNI'", "no VNI", false),
                                           {"error('broken')", "broken", false},
                                           {"os.exit(3)", "exit", true},
                                           {"return 0, {print}", "jobinfo", true}}) {
        const Asked& start = host.start({++id, lua}).answer();
        EXPECT_EQ(std::tuple(start.rc, start.teardown_needed), std::tuple(-1, owed)) << lua;
        EXPECT_THAT(start.cause, HasSubstr(cause));
        if (const Asked& end = host.complete({id}); end.ticket != 0)
            end.answer();
    }
    EXPECT_THAT(calls(), ElementsAre("setup 1", "setup 2", "teardown 2 nil", "setup 3",
                                     "teardown 3 nil", "setup 4", "teardown 4 nil"));
}

TEST_F(Api, ABlockingScriptHoldsNodesAndAFailedTeardownDrainsUntilItIsRepeated) {
    Host host(scratch, {.settings = {{"retries", "1"}, {"retry-interval", "0"}}, .lua = blocks});
    host.start({1}).answer();
    const Asked& end = host.complete({1, "return slurm.EAGAIN"}).answer();
    EXPECT_EQ(std::tuple(end.mode, end.rc, end.drain),
              std::tuple(SLUARUN_COMPLETE_BLOCK_NODES, SLUARUN_EAGAIN, true));
    EXPECT_EQ(host.complete({1}).answer().rc, 0);
    EXPECT_EQ(host.complete({1}).mode, SLUARUN_COMPLETE_SYNC);
    EXPECT_THAT(calls(), ElementsAre("setup 1", "teardown 1 1", "teardown 1 1", "teardown 1 1"));
}

TEST_F(Api, AJobThatEndsDuringItsSetupHoldsItsNodesUntilTheTeardown) {
    Host host(scratch);
    const Asked& start = host.start({1, at_gate});
    ASSERT_TRUE(host.called("setup 1"));
    const Asked& end = host.complete({1});
    EXPECT_EQ(end.mode, SLUARUN_COMPLETE_BLOCK_NODES);
    open_gate();
    EXPECT_EQ(end.answer().rc, 0);
    EXPECT_EQ(start.callbacks, 1);
    EXPECT_THAT(calls(), ElementsAre("setup 1", "teardown 1 1"));
}

TEST_F(Api, BeforeTheFirstHandshakeNodesAreHeldUntilTheScriptsWishIsKnown) {
    const std::string state = scratch.path("state");
    Host(scratch, {{{"state-dir", state}}}).start({7}).answer();

    std::atomic<std::uint32_t> released = 0;
    const auto release = [](std::uint32_t id, void* user) {
        *static_cast<decltype(released)*>(user) = id;
    };
    Host host(scratch, {.settings = {{"socket", state + "/sluarun.sock"}},
                        .add_hooks = [&](sluarun_options_t* options) {
                            sluarun_options_on_release_nodes(options, release, &released);
                        }});
    EXPECT_EQ(sluarun_wait_until_connected(host.client()), -1);
    EXPECT_THAT(sluarun_last_error(), HasSubstr("no supervisor at"));
    EXPECT_EQ(host.complete({.id = 8, .has_network = false}).mode, SLUARUN_COMPLETE_SYNC);
    const Asked& end = host.complete({7, at_gate});
    EXPECT_EQ(end.mode, SLUARUN_COMPLETE_BLOCK_NODES);

    const Program service({{built_program("sluarun-supervisor"), "--state-dir=" + state,
                            "--script=" + scratch.path("switch.lua")}});
    EXPECT_TRUE(eventually([&] { return released == 7; }));
    EXPECT_EQ(end.callbacks, 0);
    open_gate();
    EXPECT_EQ(end.answer().rc, 0);
    EXPECT_THAT(calls(), ElementsAre("setup 7", "teardown 7 7"));
}

TEST_F(Api, ACancelledSetupRunsNoFurtherAndFreesItsSlot) {
    Host host(scratch, {{{"max-calls", "1"}}});
    const Asked& running = host.start({1, at_gate + " note('went on')"});
    ASSERT_TRUE(host.called("setup 1"));
    const Asked& queued = host.start({2});
    const Asked& other = host.start({3});
    host.catch_up();

    sluarun_cancel(host.client(), queued.ticket);
    EXPECT_EQ(queued.answer().rc, -1);
    EXPECT_FALSE(queued.teardown_needed);
    sluarun_cancel(host.client(), running.ticket);
    EXPECT_THAT(running.answer().cause, HasSubstr("cancelled"));
    EXPECT_TRUE(running.teardown_needed);
    open_gate();
    EXPECT_EQ(other.answer().rc, 0);
    EXPECT_EQ(sluarun_cancel(host.client(), other.ticket), 0);
    EXPECT_TRUE(host.called("teardown 1 nil"));
    EXPECT_THAT(calls(), UnorderedElementsAre("setup 1", "setup 3", "teardown 1 nil"));
}

TEST_F(Api, ATeardownCancelledWhileItWaitsToRetryIsAnsweredAndStaysOwed) {
    Host host(scratch, {.settings = {{"retry-interval", "3600"}}, .lua = blocks});
    host.start({1}).answer();
    const Asked& end = host.complete({1, "return slurm.EAGAIN"});
    ASSERT_TRUE(host.logged("(EAGAIN)"));
    sluarun_cancel(host.client(), end.ticket);
    EXPECT_EQ(end.answer().cause, "cancelled");
    EXPECT_EQ(host.complete({1}).answer().rc, 0);
    EXPECT_THAT(calls(), ElementsAre("setup 1", "teardown 1 1", "teardown 1 1"));
}

TEST_F(Api, AFlushAnswersEverythingAndStartsNothing) {
    Host host(scratch, {{{"max-calls", "1"}}});
    const std::array asked{&host.start({1, at_gate}), &host.start({2}), &host.start({3})};
    ASSERT_TRUE(host.called("setup 1"));
    ASSERT_EQ(sluarun_flush(host.client()), 0);
    for (const Asked* start : asked)
        EXPECT_THAT(start->answer().cause, HasSubstr("cancelled"));
    EXPECT_TRUE(host.lives(4));
    EXPECT_THAT(calls(), testing::Not(testing::Contains(testing::AnyOf("setup 2", "setup 3"))));
}

TEST_F(Api, AFullQueueIsTriedAgainUntilThereIsRoom) {
    Host host(scratch, {{{"max-calls", "1"}, {"max-queue", "0"}}});
    host.start({1, at_gate});
    const Asked& refused_at_first = host.start({2});
    host.catch_up();
    EXPECT_EQ(refused_at_first.callbacks, 0);
    open_gate();
    EXPECT_EQ(refused_at_first.answer().rc, 0);
}

TEST_F(Api, AFullQueueIsGivenUpAtTheDeadline) {
    const std::string socket = scratch.path("socket");
    const Program service(
        {{built_program("sluarun-supervisor"), "--socket=" + socket,
          "--script=" + write_script(scratch), "--max-calls=1", "--max-queue=0", "--timeout=200"}});
    Host patient(scratch, {{{"socket", socket}}});
    patient.start({1, at_gate});
    ASSERT_TRUE(patient.called("setup 1"));

    Host host(scratch, {{{"socket", socket}, {"queue-timeout", "0.3"}}});
    ASSERT_EQ(sluarun_wait_until_connected(host.client()), 0);
    const auto began = std::chrono::steady_clock::now();
    const Asked& start = host.start({2}).answer();
    EXPECT_GE(std::chrono::steady_clock::now() - began, std::chrono::milliseconds(300));
    EXPECT_THAT(start.cause, HasSubstr("queue-timeout (0.3 s): the queue is full"));
    EXPECT_FALSE(start.teardown_needed);
}

TEST_F(Api, TheFunctionsOfAStepShareAStateAndGiveAnEnvironment) {
    Host host(scratch, {.lua = R"(
        function slurm_switch_setup_special_steps() return true end
        function slurm_switch_step_preinit(step) partition = step.partition return 0 end
        function slurm_switch_step_init(step, jobinfo)
            return -7, {VNI = jobinfo.vni, PARTITION = partition, OLD = false}
        end
        function slurm_switch_step_postfini() note("postfini " .. partition) return 0 end)"});
    bool wanted = false;
    EXPECT_EQ(sluarun_setup_special_steps(host.client(), &wanted), 0);
    EXPECT_TRUE(wanted);
    const Asked& start = host.start({5}).answer();
    const auto step_with = [&](const sluarun_jobinfo_t* jobinfo) {
        return Owned<sluarun_step_t>(
            sluarun_step_new(host.client(), 5, start.sluid, "gpu", jobinfo), sluarun_step_free);
    };

    const auto step = step_with(start.kept.get());
    const sluarun_variable_t* table = nullptr;
    std::size_t count = 0;
    EXPECT_EQ(sluarun_step_preinit(step.get()), 0);
    EXPECT_EQ(sluarun_step_init(step.get(), &table, &count), -7);
    EXPECT_THAT(sluarun_last_error(), HasSubstr("slurm_switch_step_init: returned -7"));
    Lines variables;
    for (const auto& [name, value] : std::span(table, count))
        variables.push_back(value ? name + ("=" + std::string(value)) : name);
    EXPECT_THAT(variables, UnorderedElementsAre("VNI=5", "PARTITION=gpu", "OLD"));
    EXPECT_EQ(sluarun_step_postfini(step.get()), 0);

    EXPECT_EQ(sluarun_step_init(step_with(nullptr).get(), &table, &count), 0);
    EXPECT_EQ(count, 0);
    EXPECT_THAT(calls(), ElementsAre("setup 5", "postfini gpu"));
}

TEST_F(Api, AJobinfoTravelsInSlurmsFrame) {
    using namespace std::string_literals;
    for (const auto& [frame, json] :
         {std::pair("\0"s, "null"), {"\x01\x05\x01\x01k\x0e\x01"s, R"({"k":true})"}}) {
        sluarun_jobinfo_t* jobinfo = nullptr;
        ASSERT_EQ(sluarun_jobinfo_unpack(frame.data(), frame.size(), &jobinfo), 0);
        EXPECT_EQ(json_of(jobinfo), json);
        void* packed = nullptr;
        std::size_t size = 0;
        ASSERT_EQ(sluarun_jobinfo_pack(jobinfo, &packed, &size), 0);
        EXPECT_EQ(std::string(static_cast<char*>(packed), size), frame);
        std::free(packed);
        sluarun_jobinfo_free(jobinfo);
        EXPECT_EQ(sluarun_jobinfo_unpack(frame.data(), frame.size() - 1, &jobinfo), -1);
    }
}

TEST_F(Api, TheScriptSeesEveryTypeOfFieldTheClusterAndTheConfigFile) {
    const std::string config = scratch.write("sluarun.conf", "log-level = debug\r\n");
    Host host(scratch, {.add_hooks = [&](sluarun_options_t* options) {
                  EXPECT_EQ(sluarun_options_load(options, config.c_str()), 0);
                  sluarun_options_set_cluster(options, "north");
              }});
    const auto job = Job{4294967290}.build();
    const std::array gres{"gpu:1", "gpu:2"};
    sluarun_sluid_t sluid = 0;
    sluarun_sluid_from_text("sBR1JB8J1YM400", &sluid);
    sluarun_job_set_sluid(job.get(), sluid);
    sluarun_job_set_number(job.get(), "billable_tres", 1.5);
    sluarun_job_set_list(job.get(), "gres_detail_str", gres.data(), gres.size());
    sluarun_job_set_text(job.get(), "comment", R"(slurm.log_debug("%s", table.concat(
        {job.job_id, job.sluid, job.billable_tres, job.gres_detail_str[2], slurm.CLUSTER_NAME}, " ")))");
    const auto drop = [](auto...) { return SLUARUN_START_DONE; };
    ASSERT_EQ(sluarun_job_start(host.client(), job.get(), false, drop, nullptr, nullptr), 0);
    EXPECT_TRUE(host.logged("4294967290 sBR1JB8J1YM400 1.5 gpu:2 north"));
}

TEST_F(Api, TheHostsJobListOrphansOnlyWhatItLacksAndBadNodesAreReported) {
    const auto only_job_one = [](sluarun_job_list_t* list, void*) {
        return sluarun_job_list_add(list, 1, 1, 0, 0);
    };
    const auto note_bad = [](const sluarun_bad_node_t* nodes, std::size_t count, void* user) {
        for (const auto& [name, reason] : std::span(nodes, count))
            static_cast<Scratch*>(user)->write(name, reason);
    };
    Host host(scratch, {{{"reconcile-interval", "0.05"}, {"orphan-grace", "0.1"}},
                        "function sluarun_inventory() return 0, {bad_nodes = {n9 = 'dark'}} end",
                        [&](sluarun_options_t* options) {
                            sluarun_options_on_list_jobs(options, only_job_one, nullptr);
                            sluarun_options_on_bad_nodes(options, note_bad, &scratch);
                        }});
    host.start({1}).answer();
    host.start({2}).answer();
    EXPECT_TRUE(host.called("teardown 2 2"));
    EXPECT_TRUE(eventually([&] { return scratch.read("n9") == "dark"; }));
    EXPECT_THAT(calls(), ElementsAre("setup 1", "setup 2", "teardown 2 2"));
}

TEST_F(Api, AMissingSupervisorFailsTheSetupWithItsPath) {
    Host host(scratch, {.add_hooks = [&](sluarun_options_t* options) {
                  sluarun_options_set_program_folder(options, scratch.folder().c_str());
              }});
    EXPECT_THAT(host.start({1}).answer().cause, HasSubstr(scratch.path("sluarun-supervisor")));
    EXPECT_TRUE(host.logged("error: cannot start"));
}

TEST_F(Api, BadArgumentsGetAnErrorThatNamesThem) {
    const auto refused = [](int code, const char* cause) {
        EXPECT_EQ(code, -1) << cause;
        EXPECT_THAT(sluarun_last_error(), HasSubstr(cause));
    };
    const Owned<sluarun_options_t> options(sluarun_options_new(), sluarun_options_free);
    const auto job = Job{}.build();
    const std::array<const char*, 1> hole{};
    sluarun_sluid_t sluid = 0;
    Host host(scratch);
    refused(sluarun_options_set(options.get(), "timout", "1"), "unknown setting");
    refused(sluarun_options_set(options.get(), "timeout", "0"), "timeout must be");
    refused(sluarun_options_set(options.get(), "timeout", nullptr), "value is NULL");
    refused(sluarun_options_load(options.get(), scratch.path("none").c_str()), "cannot read");
    refused(sluarun_options_on_log(options.get(), nullptr, nullptr), "hook is NULL");
    refused(sluarun_open(options.get()) ? 0 : -1, "neither script nor socket");
    refused(sluarun_open(nullptr) ? 0 : -1, "options is NULL");
    refused(sluarun_job_set_text(job.get(), "colour", "red"), "no field");
    refused(sluarun_job_set_text(job.get(), "job_id", "1"), "must be an integer");
    refused(sluarun_job_set_list(job.get(), "gres_detail_str", hole.data(), 1), "list of strings");
    refused(sluarun_job_set_integer(nullptr, "job_id", 1), "job is NULL");
    refused(sluarun_job_start(host.client(), job.get(), false, {}, {}, {}), "done is NULL");
    refused(sluarun_job_start(host.client(), {}, true, {}, {}, {}), "job is NULL");
    refused(sluarun_job_complete(host.client(), job.get(), [](auto...) {}, {}, {}, {}), "mode is");
    refused(sluarun_job_list_add(nullptr, 1, 1, 0, 0), "list is NULL");
    refused(sluarun_cancel(nullptr, 1), "client is NULL");
    refused(sluarun_step_preinit(nullptr), "step is NULL");
    refused(sluarun_step_init(nullptr, nullptr, nullptr), "environment is NULL");
    refused(sluarun_flush(nullptr), "client is NULL");
    refused(sluarun_jobinfo_pack(nullptr, nullptr, nullptr), "frame is NULL");
    refused(sluarun_close(nullptr), "client is NULL");
    refused(sluarun_sluid_from_text("five", &sluid), "not a sluid");
    refused(sluarun_sluid_to_text(1, nullptr), "text is NULL");
}

} // namespace
} // namespace sluarun::test
