// Kills host, supervisor, fork server and children at random, and then audits a mock fabric.
// SLUARUN_CRASH=LIVES[,SEED] sets the length of each test and its choice of kills.
#include "client/client.hpp"
#include "protocol/posix/descriptor.hpp"
#include "tests/support/process_test.hpp"
#include "tests/support/program.hpp"

#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <future>
#include <map>
#include <random>
#include <set>

namespace sluarun::test {
namespace {

namespace fs = std::filesystem;

const std::string host_name = "crash-host";
const std::string supervisor_name = "sluarun-supervisor";
const std::string fork_server_name = "sluarun-forkserver";
const std::string child_name = "sluarun-call";

// What one blow hits. A name takes one process of that name.
const std::vector<std::vector<std::string>> blows{
    {host_name},
    {supervisor_name},
    {fork_server_name},
    {child_name},
    {child_name, child_name, child_name},
    {supervisor_name, fork_server_name},
    {host_name, supervisor_name, fork_server_name, child_name},
};

/// A line of the fabric's or the host's record.
struct Record {
    std::string first, second, third;
};

class Crash : public ProcessTest {
protected:
    Crash() {
        char comma = 0;
        if (const char* wish = std::getenv("SLUARUN_CRASH"))
            std::istringstream(wish) >> lives_ >> comma >> seed_;
        random_.seed(seed_);
        fs::create_directory(scratch.path("fabric"));
        fs::create_directory(scratch.path("numbers"));
        scratch.write("events", "");
        scratch.write("switch.lua", content_of(SLUARUN_SOURCE_DIR "/tests/crash/fabric.lua"));
    }

    void test(bool with_service) {
        with_service_ = with_service;
        while (count("ended") < lives_ && !HasFailure())
            run_one_host();
        recover_as_an_admin();
        service_.reset();
        EXPECT_TRUE(fs::is_empty(scratch.path("fabric")));
        EXPECT_TRUE(fs::is_empty(scratch.path("numbers")));
        EXPECT_EQ(count("ran-without-fabric"), 0);
        EXPECT_GT(count("ran"), lives_ / 4);
        std::cout << lives_ << " lives, seed " << seed_ << ", " << count("ran") << " ran\n";
        audit_calls();
        audit_callbacks();
        for (const std::string& name : blows.back()) {
            EXPECT_GT(kills_[name], 0) << name;
            std::cout << kills_[name] << " kills of " << name << '\n';
        }
        if (HasFailure())
            keep_evidence();
    }

private:
    void keep_evidence() const {
        const fs::path kept = SLUARUN_BUILD_DIR "/tests/crash-evidence";
        fs::create_directories(kept);
        for (const char* name : {"events", "host", "log"})
            fs::copy_file(scratch.path(name), kept / name, fs::copy_options::overwrite_existing);
        std::cout << "the records are in " << kept << '\n';
    }

    std::size_t below(std::size_t limit) { return random_() % limit; }

    Launch launch(std::vector<std::string> arguments) const {
        return {.arguments = std::move(arguments),
                .environment = {"CRASH_FOLDER=" + scratch.folder().string(),
                                with_service_ ? "CRASH_BLOCKS=1" : "CRASH_BLOCKS=0"}};
    }

    void start_service() {
        std::vector arguments{built_program(supervisor_name)};
        for (const auto& [name, value] : settings_)
            arguments.push_back(std::string("--").append(name).append("=").append(value));
        service_.emplace(launch(arguments));
    }

    Launch host_launch() const {
        std::vector<std::string> arguments{SLUARUN_BUILD_DIR "/tests/crash-host", scratch.folder(),
                                           std::to_string(lives_)};
        for (const auto& [name, value] : with_service_ ? Pairs{{"socket", socket_}} : settings_)
            arguments.insert(arguments.end(), {name, value});
        return launch(arguments);
    }

    /// Reaps orphans, and restarts the service as a service manager would. Says if `host` ended.
    bool tend(pid_t host) {
        while (true) {
            if (with_service_ && !service_)
                start_service();
            siginfo_t ended{};
            ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
            if (ended.si_pid == 0 || ended.si_pid == host)
                return ended.si_pid != 0;
            if (service_ && ended.si_pid == service_->pid()) {
                const Finished service = service_->wait();
                EXPECT_EQ(service.status, 128 + SIGKILL) << service.err;
                service_.reset();
            } else {
                ::waitpid(ended.si_pid, nullptr, 0);
            }
        }
    }

    /// Every other host is spared, so that one which waits for a lost callback is found out.
    void run_one_host() {
        const bool spared = ++hosts_ % 2 == 0;
        Program host(host_launch());
        while (!tend(host.pid())) {
            // Blows keep pace with the calls, but some follow at once, to land in a recovery.
            const auto progress = [&] { return fs::file_size(scratch.path("events")); };
            const std::uintmax_t due = progress() + (below(4) == 0 ? 0 : below(1500));
            ASSERT_TRUE(eventually([&] { return tend(host.pid()) || progress() >= due; }))
                << "the host is stuck";
            std::this_thread::sleep_for(std::chrono::microseconds(below(10'000)));
            for (const std::string& name : blows[below(blows.size())])
                if (name != host_name || !spared)
                    kill_one(name);
        }
        const Finished finished = host.wait();
        EXPECT_TRUE(finished.status == 0 || (finished.status == 128 + SIGKILL && !spared))
            << finished.status << finished.err;
    }

    void kill_one(const std::string& name) {
        const std::vector<pid_t> found = descendants_named(name);
        if (found.empty())
            return;
        // The number could pass to a stranger at any time; a handle cannot.
        const pid_t pid = found[below(found.size())];
        const Descriptor handle(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
        if (std::ranges::contains(descendants_named(name), pid) &&
            ::syscall(SYS_pidfd_send_signal, handle.get(), SIGKILL, nullptr, 0) == 0)
            ++kills_[name];
    }

    /// Retries failed teardowns. Any other run that stays open has been forgotten.
    void recover_as_an_admin() {
        // With a fresh service, since the last may be dying of the last blow.
        service_.reset();
        ASSERT_TRUE(eventually([] { return descendants().empty(); }));
        start_service();
        const auto admin = Client::open({.settings = {.socket = socket_}, .mirror_runs = false});
        std::string open_runs;
        EXPECT_TRUE(eventually([&] {
            const Result<Status> status = (*admin)->status();
            open_runs = status ? "" : status.error().message;
            for (const RunDetail& run : status ? status->runs : std::vector<RunDetail>()) {
                open_runs += " job " + std::to_string(run.summary.job_id) + " is ";
                open_runs += to_string(run.summary.state);
                if (run.summary.state == RunState::failed)
                    (*admin)->retry(run.summary, [](const CompleteResult&) {});
            }
            return open_runs.empty();
        })) << open_runs;
        expect_every_number_to_be_free(**admin);
    }

    void expect_every_number_to_be_free(Client& admin) const {
        constexpr std::size_t pool_size = 8;
        std::set<std::int64_t> numbers;
        for (std::size_t job = 1; job <= pool_size; ++job) {
            std::promise<Jobinfo> leased;
            admin.start_job(
                *JobRecord::from_value(Dictionary{{"job_id", lives_ + job}, {"network", "audit"}}),
                [&](const StartResult& result) {
                    leased.set_value(result.jobinfo);
                    return Disposition::kept;
                });
            if (const Jobinfo number = leased.get_future().get())
                numbers.insert(*number->as<std::int64_t>());
        }
        EXPECT_EQ(numbers.size(), pool_size);
    }

    std::vector<Record> records(const std::string& file) const {
        std::istringstream text(scratch.read(file));
        std::vector<Record> all;
        for (Record one; text >> one.first >> one.second >> one.third;)
            all.push_back(one);
        return all;
    }

    /// The jobs of which the hosts have noted `what`.
    std::size_t count(const std::string& what) const {
        std::set<std::string> jobs;
        for (const auto& [noted, job, host] : records("host"))
            if (noted == what)
                jobs.insert(job);
        return jobs.size();
    }

    /// Once a call has begun, no earlier call of its run may show a sign of life.
    void audit_calls() const {
        std::map<std::string, std::string> latest_call;
        std::map<std::string, int> steps;
        for (const auto& [run, call, step] : records("events")) {
            ++steps[step];
            if (step == "begin")
                latest_call[run] = call;
            EXPECT_EQ(call, latest_call[run]) << "two calls overlapped in " << run;
        }
        EXPECT_EQ(steps["foreign-jobinfo"], 0);
        EXPECT_EQ(steps["shared-number"], 0);
        EXPECT_GT(steps["begin"], steps["end"]) << "no kill landed in a call";
        std::cout << steps["begin"] << " calls, " << steps["begin"] - steps["end"] << " cut off\n";
    }

    void audit_callbacks() const {
        std::map<std::pair<std::string, std::string>, int> callbacks;
        std::set<std::string> survivors;
        for (const auto& [what, request, host] : records("host")) {
            if (what == "accepted" || what == "callback")
                callbacks[{host, request}] += what == "callback";
            if (what == "finished")
                survivors.insert(host);
        }
        int audited = 0;
        for (const auto& [request, number] : callbacks) {
            const bool survived = survivors.contains(request.first);
            audited += survived;
            EXPECT_TRUE(number == 1 || (number == 0 && !survived))
                << number << " callbacks for " << testing::PrintToString(request);
        }
        EXPECT_GT(audited, 0);
        std::cout << audited << " requests of " << survivors.size() << " hosts that stayed alive\n";
    }

    using Pairs = std::map<std::string, std::string>;
    const Pairs settings_{{"script", scratch.path("switch.lua")},
                          {"state-dir", scratch.path("state")},
                          {"log-file", scratch.path("log")},
                          {"timeout", "60"},
                          {"retry-interval", "0.01"}};
    const std::string socket_ = scratch.path("state/sluarun.sock");
    std::size_t lives_ = 150;
    unsigned seed_ = 1;
    std::mt19937 random_;
    bool with_service_ = false;
    std::optional<Program> service_;
    int hosts_ = 0;
    std::map<std::string, int> kills_;
};

TEST_F(Crash, APrivateSupervisorForgetsNoTeardown) {
    test(false);
}

TEST_F(Crash, AServiceForgetsNoTeardown) {
    test(true);
}

} // namespace
} // namespace sluarun::test
