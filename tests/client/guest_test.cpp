// The library as a guest in a host that it must not disturb, and with a runner that fails it.
#include "protocol/messages/messages.hpp"
#include "protocol/posix/descriptor.hpp"
#include "tests/client/host.hpp"

#include <gmock/gmock.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>
#include <future>

namespace sluarun::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void signal_supervisor(int number) {
    const std::vector<pid_t> found = descendants_named("sluarun-supervisor");
    ASSERT_EQ(found.size(), 1);
    ::kill(found.front(), number);
}

std::ptrdiff_t thread_count() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// What the calling thread blocks, and what the process ignores and catches.
std::vector<std::pair<int, void (*)(int)>> signal_state() {
    sigset_t blocked;
    ::pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    std::vector<std::pair<int, void (*)(int)>> state;
    for (int number = 1; number < NSIG; ++number)
        if (struct sigaction action{}; ::sigaction(number, nullptr, &action) == 0)
            state.emplace_back(::sigismember(&blocked, number), action.sa_handler);
    return state;
}

void mask(int how, int number) {
    sigset_t one;
    ::sigemptyset(&one);
    ::sigaddset(&one, number);
    ::pthread_sigmask(how, &one, nullptr);
}

class Guest : public ProcessTest {
protected:
    ~Guest() override {
        for (const int number : {SIGCHLD, SIGPIPE}) {
            std::signal(number, SIG_DFL);
            mask(SIG_UNBLOCK, number);
        }
    }

    Lines calls() const { return scratch.lines("calls"); }

    /// A program's status arrives, a dead supervisor is replaced, and no signal setting changes.
    void expect_to_work() {
        const auto before = signal_state();
        Host host(scratch);
        host.start({1, "note(select(3, os.execute('exit 3')))"}).answer();
        signal_supervisor(SIGKILL);
        EXPECT_EQ(host.complete({1}).answer().rc, 0);
        EXPECT_EQ(signal_state(), before);
        host.close();
        EXPECT_EQ(signal_state(), before);
        EXPECT_THAT(calls(), ElementsAre("setup 1", "3", "teardown 1 1"));
    }

    void expect_no_blind_repeat(const HostPlan& plan) {
        Host host(scratch, plan);
        const std::array asked{&host.start({1, at_gate}), &host.start({2, at_gate})};
        ASSERT_TRUE(host.called("setup 1") && host.called("setup 2"));
        host.catch_up();
        signal_supervisor(SIGKILL);
        for (const Asked* start : asked) {
            EXPECT_THAT(start->answer().cause, HasSubstr("lost"));
            EXPECT_TRUE(start->teardown_needed);
        }
        EXPECT_TRUE(host.lives(3));
        EXPECT_TRUE(host.called("teardown 1 nil") && host.called("teardown 2 nil"));
        EXPECT_EQ(calls().size(), 6);
    }
};

TEST_F(Guest, InstallsNoHandlerAndATeardownGetsItsJobinfoAfterARestart) {
    expect_to_work();
}

TEST_F(Guest, WorksWhereSigchldIsIgnored) {
    std::signal(SIGCHLD, SIG_IGN);
    expect_to_work();
}

TEST_F(Guest, WorksWhereSigchldIsBlocked) {
    mask(SIG_BLOCK, SIGCHLD);
    expect_to_work();
}

TEST_F(Guest, WorksWhereTheHostReapsEveryChild) {
    std::signal(SIGCHLD, [](int) {
        const int saved = errno;
        while (::waitpid(-1, nullptr, WNOHANG) > 0) {
        }
        errno = saved;
    });
    expect_to_work();
}

TEST_F(Guest, RaisesNoSigpipeWhenThePeerStopsReading) {
    static volatile std::sig_atomic_t raised = 0;
    std::signal(SIGPIPE, [](int) { raised = 1; });
    sockaddr_un address{.sun_family = AF_UNIX};
    scratch.path("socket").copy(address.sun_path, sizeof address.sun_path - 1);
    const Descriptor listener(::socket(AF_UNIX, SOCK_STREAM, 0));
    ASSERT_EQ(::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    ASSERT_EQ(::listen(listener.get(), 1), 0);

    Host host(scratch, {{{"socket", address.sun_path}}});
    const Descriptor peer(::accept(listener.get(), nullptr, nullptr));
    const std::string welcome = encode(Version{}) + encode(Reply{.body = reply::Welcome{}});
    ASSERT_EQ(::write(peer.get(), welcome.data(), welcome.size()), welcome.size());
    ASSERT_EQ(sluarun_wait_until_connected(host.client()), 0);
    ::shutdown(peer.get(), SHUT_RD);
    host.start({1});
    EXPECT_EQ(raised, 0);
}

void expect_to_leave_standard_descriptors_closed(const Scratch& scratch, const HostPlan& plan) {
    scratch.write("forged", encode(Reply{1, StartResult{.code = -1}}));
    std::array<Descriptor, 3> saved;
    for (int number = 0; number < 3; ++number)
        saved.at(number) = Descriptor(::fcntl(number, F_DUPFD_CLOEXEC, 3));
    for (int number = 0; number < 3; ++number)
        ::close(number);

    // Nothing can be reported until they are back.
    Host host(scratch, plan);
    const Asked& start = host.start({1, R"(local bytes = io.open(folder .. "/forged"):read("a")
                                           io.write(bytes) io.stderr:write(bytes))"});
    const bool answered = eventually([&] { return start.callbacks > 0; });
    Lines taken;
    for (int number = 0; number < 3; ++number) {
        if (::fcntl(number, F_GETFD) >= 0)
            taken.push_back(std::to_string(number));
        ::dup2(saved.at(number).get(), number);
    }
    EXPECT_THAT(taken, ElementsAre());
    ASSERT_TRUE(answered);
    EXPECT_EQ(json_of(start.kept.get()), R"({"vni":1})");
}

TEST_F(Guest, LeavesClosedStandardDescriptorsClosedAndOutputCannotForgeAResult) {
    expect_to_leave_standard_descriptors_closed(scratch, {});

    Host owner(scratch, {{{"state-dir", scratch.path("state")}}});
    owner.catch_up();
    expect_to_leave_standard_descriptors_closed(scratch,
                                                {{{"socket", scratch.path("state/sluarun.sock")}}});
}

TEST_F(Guest, PassesNoneOfTheHostsDescriptorsOn) {
    const std::string secret = scratch.write("secret", "");
    std::vector<Descriptor> inheritable(500);
    for (Descriptor& descriptor : inheritable)
        descriptor = Descriptor(::open(secret.c_str(), O_RDONLY));
    Host host(scratch);
    host.start({1, at_gate});
    ASSERT_TRUE(eventually([] { return !descendants_named("sh").empty(); }));
    std::error_code gone;
    for (const Descendant& process : descendants())
        for (std::filesystem::directory_iterator
                 link("/proc/" + std::to_string(process.pid) + "/fd", gone),
             end;
             link != end; link.increment(gone))
            ASSERT_NE(std::filesystem::read_symlink(*link, gone), secret) << process.name;
}

TEST_F(Guest, DoesNotForkABusyHostWithALargeHeap) {
    constexpr long size = 1L << 30;
    constexpr long page = 4096;
    auto* heap = static_cast<char*>(
        ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    ASSERT_NE(heap, MAP_FAILED);
    ::madvise(heap, size, MADV_NOHUGEPAGE);
    const auto faults_of_writing = [&] {
        rusage before{};
        rusage after{};
        ::getrusage(RUSAGE_THREAD, &before);
        for (long offset = 0; offset < size; offset += page)
            heap[offset] = 1;
        ::getrusage(RUSAGE_THREAD, &after);
        return after.ru_minflt - before.ru_minflt;
    };
    const long faults_when_fresh = faults_of_writing();
    {
        std::array<std::jthread, 3> busy;
        for (std::jthread& thread : busy)
            thread = std::jthread([](const std::stop_token& stop) {
                while (!stop.stop_requested())
                    std::ignore = Lines(100, std::string(100, 'x'));
            });
        EXPECT_TRUE(Host(scratch).lives(1));
    }
    // A fork would have write-protected every page.
    EXPECT_LT(faults_of_writing(), faults_when_fresh / 2);
    ::munmap(heap, size);
}

TEST_F(Guest, ACallbackMayWaitForTheHostsLockWhileTheHostSubmits) {
    Host host(scratch);
    std::mutex controller;
    std::atomic<bool> waiting = false;
    std::unique_lock held(controller);
    host.start({1}, [&] {
        waiting = true;
        const std::lock_guard lock(controller);
        return SLUARUN_START_KEPT;
    });
    EXPECT_TRUE(eventually([&] { return waiting.load(); }));
    const Asked& second = host.start({2});
    EXPECT_TRUE(host.called("setup 2"));
    held.unlock();
    EXPECT_EQ(second.answer().rc, 0);
}

TEST_F(Guest, ACallbackMayCallTheLibraryButNotCloseIt) {
    Host host(scratch, {.lua = "function slurm_switch_step_preinit() return -3 end"});
    const Asked& first = host.start({1}).answer();
    host.start({2}, [&] {
        sluarun_step_t* step = sluarun_step_new(host.client(), 1, 0, nullptr, first.kept.get());
        EXPECT_EQ(sluarun_step_preinit(step), -3);
        sluarun_step_free(step);
        EXPECT_EQ(sluarun_close(host.client()), -1);
        host.complete({2});
        return SLUARUN_START_KEPT;
    });
    EXPECT_TRUE(host.called("teardown 2 2"));
}

TEST_F(Guest, ClosingWaitsForASlowCallbackAndAnswersTheRest) {
    Host host(scratch);
    std::promise<void> entered;
    std::promise<void> may_return;
    const Asked& slow = host.start({1}, [&] {
        entered.set_value();
        may_return.get_future().wait();
        return SLUARUN_START_KEPT;
    });
    const Asked& running = host.start({2, at_gate});
    entered.get_future().wait();
    auto closing = std::async(std::launch::async, [&] { host.close(); });
    EXPECT_EQ(closing.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
    may_return.set_value();
    closing.get();
    EXPECT_EQ(slow.rc, 0);
    EXPECT_THAT(running.cause, HasSubstr("closing"));
}

TEST_F(Guest, AHundredOpeningsLeaveNoZombieDescriptorOrThread) {
    const auto threads = thread_count();
    for (int round = 0; round < 100; ++round) {
        Host host(scratch);
        if (round % 3 > 0)
            host.start({1});
        if (round % 3 > 1)
            host.catch_up();
    }
    EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
    EXPECT_TRUE(eventually([&] { return thread_count() == threads; }));
}

TEST_F(Guest, ClosingDoesNotWaitForAChildThatTheHostHasForked) {
    Host host(scratch, {{{"kill-wait", "3600"}}});
    ASSERT_TRUE(host.lives(1));
    const pid_t child = ::fork();
    while (child == 0) // NOLINT(bugprone-infinite-loop): it waits to be killed.
        ::pause();
    ASSERT_GT(child, 0);
    host.close();
    ::kill(child, SIGKILL);
    EXPECT_EQ(::waitpid(child, nullptr, 0), child);
}

TEST_F(Guest, ClosingWithoutAJournalNamesTheRunsThatAreLeft) {
    Host host(scratch);
    ASSERT_EQ(host.start({7}).answer().rc, 0);
    host.close();
    EXPECT_TRUE(host.logged("without a state-dir nothing will tear it down"));
}

TEST_F(Guest, TenThousandSubmissionsReturnWhileTheSupervisorIsStopped) {
    Host host(scratch, {{{"max-calls", "1"}, {"queue-timeout", "300"}}});
    host.catch_up();
    signal_supervisor(SIGSTOP);
    const Asked& first = host.start({1, at_gate});
    for (std::uint32_t id = 2; id <= 10'000; ++id)
        ASSERT_NE(host.start({id}).ticket, 0);
    EXPECT_EQ(first.callbacks, 0);
    signal_supervisor(SIGCONT);
    host.catch_up();
    EXPECT_TRUE(host.called("setup 1"));
}

TEST_F(Guest, ClosingEndsAStoppedSupervisorAndAStoppedScript) {
    Host host(scratch);
    host.start({1, at_gate});
    ASSERT_TRUE(host.called("setup 1"));
    for (const Descendant& process : descendants())
        if (process.name.starts_with("sluarun-"))
            ::kill(process.pid, SIGSTOP);
    host.close();
    EXPECT_TRUE(eventually([] { return descendants().empty(); }));
}

TEST_F(Guest, ASetupLostWithItsSupervisorIsTornDownAndNotRepeated) {
    expect_no_blind_repeat({});
}

TEST_F(Guest, AJournalledSetupLostWithItsSupervisorIsTornDownAndNotRepeated) {
    expect_no_blind_repeat({{{"state-dir", scratch.path("state")}}});
}

TEST_F(Guest, AJournalledJobinfoOutlivesSupervisorAndHost) {
    const HostPlan plan{{{"state-dir", scratch.path("state")}}};
    {
        Host first(scratch, plan);
        first.start({9}).answer();
        signal_supervisor(SIGKILL);
    }
    EXPECT_EQ(Host(scratch, plan).complete({9}).answer().rc, 0);
    EXPECT_THAT(calls(), ElementsAre("setup 9", "teardown 9 9"));
}

} // namespace
} // namespace sluarun::test
