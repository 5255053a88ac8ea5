// The supervisor as a service: its socket, its signals, and clients that misbehave.
#include "protocol/messages/messages.hpp"
#include "protocol/posix/descriptor.hpp"
#include "tests/support/host_test.hpp"
#include "tests/support/program.hpp"

#include <gmock/gmock.h>

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>

namespace sluarun::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Service : public HostTest {
protected:
    Service() {
        options.settings.socket = scratch.path("socket");
        write_script(R"(function slurm_switch_job_start(job)
                note('setup', job.job_id) if job.job_id == 99 then await('go') end return 0, {}
            end
            function slurm_switch_job_complete(job) note('teardown', job.job_id) return 0 end)");
    }

    ~Service() override {
        client.reset();
        service.reset();
    }

    Launch launch(const std::string& state = "state") const {
        return {.arguments = {program, "--script=" + scratch.path("switch.lua"),
                              "--state-dir=" + scratch.path(state),
                              "--socket=" + scratch.path("socket"),
                              "--log-file=" + scratch.path("log")},
                .directory = scratch.folder()};
    }

    void serve() {
        service.emplace(launch());
        if (!client)
            open();
        ASSERT_TRUE(client->status());
    }

    void pause() const {
        service->signal(SIGSTOP);
        ::waitpid(service->pid(), nullptr, WUNTRACED);
    }

    Descriptor connect() const {
        sockaddr_un address{.sun_family = AF_UNIX};
        scratch.path("socket").copy(address.sun_path, sizeof address.sun_path - 1);
        Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
        if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
            return {};
        return socket;
    }

    static bool is_dropped(const Descriptor& socket) {
        return eventually([&] {
            std::array<char, 256> ignored{};
            const ssize_t count =
                ::recv(socket.get(), ignored.data(), ignored.size(), MSG_DONTWAIT);
            return count == 0 || (count < 0 && errno != EAGAIN);
        });
    }

    bool in_log(const std::string& part) const {
        return eventually([&] { return scratch.read("log").contains(part); });
    }

    std::string program = built_program("sluarun-supervisor");
    std::optional<Program> service;
};

TEST_F(Service, ACallOutlivesItsHostAndARestartedHostJoinsIt) {
    serve();
    start(make_job(99));
    ASSERT_TRUE(noted("setup 99"));
    open();
    const auto again = start(make_job(99));
    scratch.write("go", "");
    EXPECT_EQ(again.get().code, 0);
    EXPECT_THAT(notes(), ElementsAre("setup 99"));
}

TEST_F(Service, ASetupWhoseHostClosedIsTornDownUnlessItIsStartedAgain) {
    serve();
    for (const Disposition disposition : {Disposition::undo, Disposition::done}) {
        fs::remove(scratch.path("notes"));
        fs::remove(scratch.path("go"));
        std::atomic<bool> heard_teardown_needed = false;
        client->start_job(make_job(99), [&](const StartResult& result) {
            heard_teardown_needed = result.teardown_needed;
            return disposition;
        });
        ASSERT_TRUE(noted("setup 99"));
        open();
        EXPECT_TRUE(heard_teardown_needed);
        scratch.write("go", "");
        EXPECT_TRUE(eventually([&] { return runs().empty(); }));
        EXPECT_THAT(notes(), ElementsAre("setup 99", "teardown 99"));
    }
}

TEST_F(Service, ASetupThatItsHostWasToldHadFailedNeverRunsWhenTheServiceWakes) {
    options.settings.queue_timeout = 1s;
    service.emplace(launch());
    ASSERT_TRUE(eventually([&] { return static_cast<bool>(connect()); }));
    for (const bool host_leaves : {false, true}) {
        open();
        ASSERT_TRUE(client->wait_until_connected());
        pause();
        EXPECT_THAT(start(make_job(1)).get().message, HasSubstr("has stopped answering"));
        EXPECT_EQ(start(make_job(2)).get().ending, Ending::not_run);
        if (host_leaves)
            client.reset();
        service->signal(SIGCONT);
        if (host_leaves)
            open();
        EXPECT_TRUE(eventually([&] { return client->status() && runs().empty(); }));
        EXPECT_THAT(notes(), ElementsAre());
    }
    EXPECT_EQ(start(make_job(3)).get().code, 0);
}

TEST_F(Service, AJobsEndIsHeardThoughItsHostLeftBeforeTheServiceWoke) {
    options.settings.queue_timeout = 1s;
    service.emplace(launch());
    ASSERT_TRUE(eventually([&] { return static_cast<bool>(connect()); }));
    open();
    ASSERT_TRUE(eventually([&] { return start(make_job(1)).get().code == 0; }));
    pause();
    EXPECT_FALSE(client->status());
    EXPECT_TRUE(complete(make_job(1)).get().drain);
    client.reset();
    service->signal(SIGCONT);
    EXPECT_TRUE(noted("teardown 1"));
}

TEST_F(Service, ARepeatedStartThatFailsLeavesARunFromBeforeARestartUp) {
    JobRecord job = make_job(1);
    job.set("sluid", "sBR1JB8J1YM400");
    serve();
    start(job).get();
    service->signal(SIGTERM);
    service->wait();
    serve();
    pause();
    start(job);
    client.reset();
    service->signal(SIGCONT);
    open();
    EXPECT_EQ(runs().at(0).summary.state, RunState::up);
}

TEST_F(Service, TheStartOfAHostThatDiedDoesNotOutweighTheNextHostsCancel) {
    serve();
    {
        const Descriptor dying = connect();
        const std::string bytes =
            encode(Version{}) +
            encode(Request{.id = 1,
                           .made_at = std::chrono::steady_clock::now().time_since_epoch(),
                           .body = request::StartJob{make_job(99), client->make_sluid()}});
        ASSERT_EQ(::send(dying.get(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
        ASSERT_TRUE(noted("setup 99"));
    }
    ASSERT_EQ(runs().size(), 1);
    client->cancel(start(make_job(99)).ticket);
    EXPECT_TRUE(noted("teardown 99"));
}

TEST_F(Service, SigtermLosesNothing) {
    serve();
    start(make_job(1)).get();
    const auto cut_off = start(make_job(99));
    ASSERT_TRUE(noted("setup 99"));
    service->signal(SIGTERM);
    EXPECT_EQ(service->wait().status, 0);
    EXPECT_TRUE(descendants().empty());
    EXPECT_FALSE(scratch.has("socket"));
    EXPECT_TRUE(cut_off.get().teardown_needed);

    const auto meanwhile = complete(make_job(1));
    serve();
    EXPECT_EQ(meanwhile.get().code, 0);
    EXPECT_TRUE(noted("teardown 1") && noted("teardown 99"));
}

TEST_F(Service, HearsOfAJobsEndThoughTheHostStoppedWaitingWhileItWasAway) {
    serve();
    start(make_job(1)).get();
    service->signal(SIGTERM);
    service->wait();
    ASSERT_TRUE(logged("no supervisor at"));
    const auto ended = complete(make_job(1));
    client->flush();
    EXPECT_EQ(ended.get().code, -1);
    serve();
    EXPECT_TRUE(noted("teardown 1"));
}

TEST_F(Service, LeavesAloneTheChildrenThatItInherited) {
    Launch wrapped = launch();
    wrapped.arguments.insert(wrapped.arguments.begin(),
                             {"sh", "-c", "sleep 100 & exec \"$@\"", "-"});
    service.emplace(wrapped);
    open();
    start(make_job(1)).get();
    const pid_t inherited = process_named("sleep");
    service->signal(SIGTERM);
    service->wait();
    EXPECT_THAT(descendants_named("sleep"), ElementsAre(inherited));
    ::kill(inherited, SIGKILL);
}

TEST_F(Service, SighupReopensTheLog) {
    serve();
    fs::rename(scratch.path("log"), scratch.path("log.1"));
    service->signal(SIGHUP);
    ASSERT_TRUE(eventually([&] { return scratch.has("log"); }));
    start(make_job(1)).get();
    EXPECT_TRUE(in_log("setup JobId=1"));
}

TEST_F(Service, BadMessagesCostOnlyTheirConnection) {
    serve();
    const std::string version = encode(Version{});
    const std::string ping = encode(Request{.body = request::Ping{}});
    for (const std::string& bytes :
         {std::string("GET / HTTP/1.1\r\n\r\n"), encode(Version{protocol_version + 1}),
          version + std::string("\2\0\0\1", 4), version + std::string("\0\0\0\2\xff\xff", 6),
          version + ping.substr(0, ping.size() - 1) + '\x7f'}) {
        const Descriptor socket = connect();
        ASSERT_EQ(::send(socket.get(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
        EXPECT_TRUE(is_dropped(socket));
    }
    EXPECT_TRUE(in_log("protocol version") && in_log("over the limit of 32 MiB"));

    const Descriptor truncated = connect();
    const std::string half = version + ping.substr(0, 6);
    ASSERT_EQ(::send(truncated.get(), half.data(), half.size(), 0), std::ssize(half));
    EXPECT_EQ(start(make_job(1)).get().code, 0);
}

TEST_F(Service, AClientThatNeverReadsIsNoLongerReadFrom) {
    serve();
    start(make_job(1, std::string(100'000, 'n'))).get();
    const Descriptor deaf = connect();
    std::string bytes = encode(Version{});
    ::send(deaf.get(), bytes.data(), bytes.size(), 0);
    bytes = encode(Request{.id = 1, .body = request::GetStatus{}});
    for (int refusals = 0, sent = 0; refusals < 20; ++sent) {
        ASSERT_LT(sent, 100'000);
        const bool taken = ::send(deaf.get(), bytes.data(), bytes.size(), MSG_DONTWAIT) > 0;
        refusals = taken ? 0 : refusals + 1;
        if (!taken) {
            ASSERT_EQ(start(make_job(2)).get().code, 0);
        }
    }
    const std::string status = content_of("/proc/" + std::to_string(service->pid()) + "/status");
    EXPECT_LT(std::stoul(status.substr(status.find("VmHWM:") + 6)), 200 * 1024);
}

TEST_F(Service, AdmitsOnlyItsOwnerAndRoot) {
    if (::geteuid() != 0)
        GTEST_SKIP() << "only root can act as another user";
    serve();
    EXPECT_EQ(fs::status(options.settings.socket).permissions(),
              fs::perms::owner_read | fs::perms::owner_write);
    fs::permissions(scratch.folder(), fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
    fs::permissions(options.settings.socket, fs::perms::all);
    ASSERT_EQ(::seteuid(65534), 0);
    const Descriptor stranger = connect();
    ASSERT_EQ(::seteuid(0), 0);
    EXPECT_TRUE(stranger && is_dropped(stranger));
    EXPECT_TRUE(in_log("turned away a client with uid 65534"));
}

TEST_F(Service, RefusesToStartBesideAnotherOrWithAScriptThatOthersCanWrite) {
    serve();
    const auto refusal = [&](const std::string& state) {
        const Finished finished = run_program(launch(state));
        EXPECT_EQ(finished.status, 2);
        return finished.err;
    };
    EXPECT_THAT(refusal("state"), HasSubstr("another supervisor is using the state-dir"));
    EXPECT_THAT(refusal("other"), HasSubstr("another supervisor is listening"));
    EXPECT_EQ(start(make_job(1)).get().code, 0);
    fs::permissions(scratch.path("switch.lua"), fs::perms::group_write, fs::perm_options::add);
    EXPECT_THAT(refusal("other"), HasSubstr("other users can write it"));
}

TEST_F(Service, CallsWaitOutAShortageOfDescriptors) {
    serve();
    start(make_job(1)).get();
    rlimit plenty{};
    ::prlimit(service->pid(), RLIMIT_NOFILE, nullptr, &plenty);
    const rlimit few{8, plenty.rlim_max};
    ::prlimit(service->pid(), RLIMIT_NOFILE, &few, nullptr);
    std::vector<Pending<StartResult>> setups;
    for (std::uint32_t job = 2; job < 20; ++job)
        setups.push_back(start(make_job(job)));
    const auto ended = complete(make_job(1));
    EXPECT_TRUE(in_log("Too many open files; calls wait"));
    ::prlimit(service->pid(), RLIMIT_NOFILE, &plenty, nullptr);
    for (const auto& setup : setups)
        EXPECT_EQ(setup.get().code, 0);
    EXPECT_EQ(ended.get().code, 0);
    EXPECT_TRUE(noted("teardown 1"));
}

TEST_F(Service, KeepsItsOwnForkServerThroughAPackageUpgrade) {
    program = scratch.path("sluarun-supervisor");
    for (const char* name : {"sluarun-supervisor", "sluarun-forkserver"})
        fs::copy_file(built_program(name), scratch.path(name));
    serve();
    start(make_job(1)).get();
    scratch.write("sluarun-forkserver", "another release");
    ::kill(process_named("sluarun-forkserver"), SIGKILL);
    EXPECT_EQ(complete(make_job(1)).get().code, 0);
    EXPECT_TRUE(noted("teardown 1"));
}

} // namespace
} // namespace sluarun::test
