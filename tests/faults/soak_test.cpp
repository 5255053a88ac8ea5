// Jobs with mixed faults, round after round: nothing grows. SLUARUN_SOAK_CALLS sets the length.
#include "protocol/base/text.hpp"
#include "tests/support/host_test.hpp"

#include <atomic>
#include <csignal>
#include <iostream>
#include <map>

namespace sluarun::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::uint32_t jobs_per_round = 500;
constexpr int jobs_at_once = 64;

/// Memory is in KiB, and so is the state-dir.
using Footprint = std::map<std::string, std::size_t>;

std::size_t anonymous_kibibytes(pid_t pid) {
    const std::string status = content_of(formatted("/proc/{}/status", pid));
    return std::stoul(status.substr(status.find("RssAnon:") + 8));
}

class Soak : public HostTest {
protected:
    Soak() {
        options.settings.state_dir = scratch.path("state");
        options.settings.timeout = 1s;
        options.hooks.log = [](LogLevel, std::string_view) {};
        open(script_);
    }
    ~Soak() override { client.reset(); }

    /// Each round has an edit and a bad edit. Few kill the fork server, so that it can grow old.
    void run_round(bool kills_fork_server) {
        for (std::uint32_t count = 0; count < jobs_per_round; ++count) {
            ASSERT_TRUE(eventually([&] { return open_jobs_ < jobs_at_once; }));
            if (count == 100 || count == 200)
                write_script(count == 100 ? "not Lua" : formatted("{}-- {}", script_, last_job_));
            if (count == 300 && kills_fork_server)
                ::kill(fork_server(), SIGKILL);
            begin_job(++last_job_);
        }
        ASSERT_TRUE(eventually([&] { return open_jobs_ == 0 && runs().empty(); }));
        // Uses up the children that were forked for calls since cancelled.
        for (int count = 0; count < 20; ++count)
            client->call_and_wait({.invocation = {ScriptKind::switch_script, "absent"}});
    }

    Footprint footprint() const {
        Footprint now;
        for (const auto& [name, pid] : {std::pair{"host", ::getpid()},
                                        {"supervisor", client->status()->pid},
                                        {"fork server", fork_server()}}) {
            now[formatted("{} memory", name)] = anonymous_kibibytes(pid);
            now[formatted("{} descriptors", name)] = open_descriptors(pid);
        }
        for (const char* file : {"journal.db", "journal.db-wal"})
            now[file] = fs::file_size(options.settings.state_dir / file) / kibibyte;
        now["processes"] = descendants().size();
        return now;
    }

    std::uint64_t calls() const {
        std::uint64_t total = 0;
        for (const Status status = *client->status(); const auto& [ending, count] : status.endings)
            total += count;
        return total;
    }

private:
    pid_t fork_server() const { return descendants(client->status()->pid).at(0).pid; }

    void begin_job(std::uint32_t id) {
        ++open_jobs_;
        const JobRecord job = make_job(id, formatted("r{}n[1-4]", id % 1000));
        std::promise<Ticket> ticket;
        const Watcher cancel_once_running = [this, ticket = ticket.get_future().share()](
                                                const Progress&) { client->cancel(ticket.get()); };
        const Ticket started_as = client->start_job(
            job,
            [this, job](const StartResult& started) {
                if (started.code == slurm_success && job.job_id() % 20 == 0)
                    run_step(job, started);
                else
                    end_job(job);
                return Disposition::kept;
            },
            id % 100 == 11 ? cancel_once_running : nullptr);
        ticket.set_value(started_as);
        if (id % 50 == 12)
            client->cancel(started_as);
    }

    void run_step(const JobRecord& job, const StartResult& started) {
        const Step step{job.job_id(), started.sluid};
        Call call{.invocation =
                      step_invocation(switch_function::step_preinit, step, started.jobinfo),
                  .resident = client->new_resident()};
        client->call(call, [](const Outcome&) {}, [](const Progress&) {});
        call.invocation.function = switch_function::step_postfini;
        call.ends_resident = true;
        client->call(call, [this, job](const Outcome&) { end_job(job); });
    }

    /// Asks again until the teardown succeeds, as an admin would.
    void end_job(const JobRecord& job) {
        const Completion completion =
            client->complete_job(job, [this, job](const CompleteResult& ended) {
                JobRecord mended = job;
                mended.set("comment", "mended");
                if (ended.code == slurm_success)
                    --open_jobs_;
                else
                    end_job(mended);
            });
        if (completion.mode == CompletionMode::sync)
            --open_jobs_;
        else if (job.job_id() % 50 == 13 && !job.has("comment"))
            client->cancel(completion.ticket);
    }

    const std::string script_ = content_of(SLUARUN_SOURCE_DIR "/tests/faults/soak.lua");
    std::uint32_t last_job_ = 0;
    std::atomic<int> open_jobs_ = 0;
};

/// Room for what is bounded but fills slowly, or varies with what happened to run at once.
std::size_t allowance(const std::string& what) {
    if (what.ends_with("memory"))
        return 256; // Less than one smallest allocation for each call.
    return what.starts_with("journal") ? 256 : 6;
}

TEST_F(Soak, NothingGrows) {
    const char* setting = std::getenv("SLUARUN_SOAK_CALLS");
    const std::uint64_t wanted = setting ? std::stoull(setting) : 15000;
    const pid_t supervisor = client->status()->pid;

    // The first third warms up, and sets the marks that the rest must stay under.
    Footprint marks{{"journal.db-wal", 4096}}; // SQLite reuses it only from this size on.
    for (int round = 0; calls() < wanted / 3; ++round) {
        ASSERT_NO_FATAL_FAILURE(run_round(round % 10 == 0));
        for (const auto& [what, amount] : footprint())
            marks[what] = std::max(marks[what], amount);
    }
    while (calls() < wanted)
        ASSERT_NO_FATAL_FAILURE(run_round(false));

    for (const auto& mark : marks) {
        const std::string& what = mark.first;
        std::size_t amount = 0;
        const auto has_settled = [&] {
            return (amount = footprint().at(what)) <= mark.second + allowance(what);
        };
        EXPECT_TRUE(eventually(has_settled)) << what;
        std::cout << formatted("{:24} {:6} after a third, {:6} at the end\n", what, mark.second,
                               amount);
    }
    const Status status = *client->status();
    EXPECT_EQ(status.pid, supervisor);
    for (const auto& [ending, count] : status.endings) {
        std::cout << formatted("{:24} {:6} calls\n", to_string(ending), count);
        const bool is_scripted = ending == Ending::error || ending == Ending::exited ||
                                 ending == Ending::signalled || ending == Ending::timed_out;
        EXPECT_TRUE(count > 0 || !is_scripted) << to_string(ending);
    }
}

} // namespace
} // namespace sluarun::test
