// Outages, pools and pauses on a real cluster, with Slurm's default scheduler and our default
// times.
#include "protocol/base/duration.hpp"
#include "tests/slurm/cluster_test.hpp"

#include <csignal>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// SLUARUN_OUTAGE_SECONDS gives the long form, with 100 jobs, whose times are printed.
const std::optional<int> long_form = [] {
    const char* seconds = std::getenv("SLUARUN_OUTAGE_SECONDS");
    return parse_number<int>(seconds ? seconds : "");
}();

class Outage : public ClusterTest {
protected:
    void start_with(std::vector<std::string> flags, std::string settings = "", int cpus = 2) {
        start(
            {.fabric_flags = std::move(flags),
             .settings = std::move(settings),
             .spank = "",
             .before_daemons = "cp " SLUARUN_SOURCE_DIR "/tests/slurm/outage.lua ../etc/switch.lua",
             .nodes = 6,
             .cpus = cpus,
             .default_scheduler = true});
    }

    /// Each adds a line to the file `ran`.
    void submit_jobs(int count, const char* work = "true", const char* network = "good") const {
        as_owner("touch ran");
        for (int job = 0; job < count; ++job)
            submit(formatted("--network={}", network),
                   formatted("echo $SLURM_JOB_ID >>ran; {}", work));
    }

    std::size_t jobs_run() const { return scratch.lines("work/ran").size(); }
    Finished check() const { return as("slurm", "sluarun status --check"); }

    static void print_time(const char* what, Clock::time_point since) {
        std::cout << formatted("{}: {:.1f} s\n", what, to_seconds(Clock::now() - since));
    }

    void expect_no_job_or_node_to_suffer(std::size_t jobs) const {
        ASSERT_TRUE(eventually([&] { return jobs_run() >= jobs; }, 10 * patience));
        ASSERT_TRUE(comes_to_rest());
        EXPECT_EQ(jobs_run(), jobs);
        EXPECT_THAT(controller_log(), AllOf(Not(HasSubstr("DRAIN")), Not(HasSubstr("Requeu")),
                                            Not(HasSubstr("switch setup failed"))));
        EXPECT_EQ(check().status, 0);
    }

    void ride_out(const char* form, std::vector<std::string> flags, bool restarts) {
        // In the short form, the outage outlasts both of these.
        start_with(std::move(flags), long_form ? "" : "timeout = 3\nqueue-timeout = 6\n");
        const int jobs = long_form ? 100 : 24;
        submit_jobs(jobs, "until [ -e go ]; do sleep 0.1; done; sleep 2");
        as_owner("touch go");
        ASSERT_TRUE(eventually([&] { return jobs_run() >= 6; }, cluster_patience()));

        set_flag("outage", form);
        const Clock::time_point began = Clock::now();
        ASSERT_BECOMES(check().out, HasSubstr("outage"));
        print_time("from the outage to --check's warning", began);
        ASSERT_BECOMES(open_runs(), HasSubstr("waiting"));
        if (restarts) {
            stop_controller(Controller::primary, SIGTERM);
            start_controller(Controller::primary);
            ASSERT_BECOMES(check().out, HasSubstr("outage"));
        }
        std::this_thread::sleep_until(
            std::max(began + long_form.value_or(0) * 1s, Clock::now() + 8s));

        submit_jobs(1);
        const std::size_t before = jobs_run();
        clear_flag("outage");
        const Clock::time_point returned = Clock::now();
        ASSERT_TRUE(eventually([&] { return jobs_run() > before; }, cluster_patience()));
        print_time("from the fabric's return to the next job", returned);
        expect_no_job_or_node_to_suffer(jobs + 1);
    }
};

TEST_F(Outage, RefusalsCostNoJobAndNoNode) {
    ride_out("refuses", {"health"}, false);
}

TEST_F(Outage, HangsCostNoJobAndNoNode) {
    ride_out("hangs", {"health", "block"}, false);
}

TEST_F(Outage, NorDoRefusalsWithARestartInTheMiddle) {
    ride_out("refuses", {"health", "block"}, true);
}

TEST_F(Outage, NorDoHangsWithARestartInTheMiddle) {
    ride_out("hangs", {"health"}, true);
}

TEST_F(Outage, WithoutHealthTheNodesReturnByThemselves) {
    start_with({}, long_form ? "" : "auto-retry = 8\n");
    const JobId job = submit_lasting("--network=good -N6");
    ASSERT_BECOMES(output_of(job), "started\n");
    set_flag("outage", "refuses");
    end_job(job);
    ASSERT_BECOMES(node("n6"), ::testing::StartsWith(failed_for(job)));
    std::this_thread::sleep_for(long_form.value_or(0) * 1s);
    ASSERT_TRUE(
        eventually([&] { return times_logged(Controller::primary, "teardown JobId") > 1; }));
    EXPECT_THAT(check().out, HasSubstr("1 teardown failed"));

    clear_flag("outage");
    const Clock::time_point returned = Clock::now();
    ASSERT_BECOMES(node("n6"), "in service", 10 * patience);
    print_time("from the fabric's return to the nodes'", returned);
    EXPECT_TRUE(comes_to_rest());
}

TEST_F(Outage, TwelveJobsShareAPoolOfFour) {
    start_with({"health", "pool"});
    const Clock::time_point began = Clock::now();
    submit_jobs(12, "sleep 3");
    expect_no_job_or_node_to_suffer(12);
    print_time("all 12 have ended after", began);
}

TEST_F(Outage, FiftyJobsGetThroughTwoRequestsASecond) {
    start_with({"health", "rate-limit"}, "", 10);
    const Clock::time_point began = Clock::now();
    submit_jobs(50);
    ASSERT_TRUE(
        eventually([&] { return jobs_run() == 50 && fabric_entries() == 0; }, 10 * patience));
    expect_no_job_or_node_to_suffer(50);
    print_time("all 50 have ended after", began);
}

TEST_F(Outage, OneUsersHundredBadJobsMakeNobodyWait) {
    start_with({"health"}, "", 20);
    submit("--network=bad --array=1-100 --no-requeue");
    ASSERT_TRUE(
        eventually([&] { return times_logged(Controller::primary, "switch setup failed") > 0; },
                   cluster_patience()));
    const Clock::time_point began = Clock::now();
    const Finished good = as("root", "srun --network=good echo ran");
    print_time("a good job among them takes", began);
    EXPECT_EQ(good.out, "ran\n");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_THAT(controller_log(), AllOf(Not(HasSubstr("it waits")), Not(HasSubstr("outage"))));
}

TEST_F(Outage, TheOwnerLearnsWhyAJobWaitsOrFailsButSeesNoTraceback) {
    start_with({"health", "block"}, "", 20);
    EXPECT_THAT(as_owner("srun --network=bad true").err,
                HasSubstr("sluarun: the job's network could not be set up: try --network=good; "
                          "there is no such network"));
    EXPECT_THAT(as_owner("srun --network=raises true").err,
                AllOf(HasSubstr("the administrators' log has the cause"), Not(HasSubstr("secret")),
                      Not(HasSubstr("switch.lua"))));
    const auto shown = [&](JobId job) {
        return as_owner(formatted("scontrol show job {}", job)).out;
    };
    const JobId bad = submit("--network=bad --no-requeue");
    ASSERT_BECOMES(shown(bad), HasSubstr("there is no such network"));

    const JobId ending = submit_lasting("--network=good -w n1");
    ASSERT_BECOMES(output_of(ending), "started\n");
    as_admin("sluarun pause --reason 'new firmware until noon'");
    end_job(ending);
    ASSERT_BECOMES(open_runs(), "waiting");
    const JobId held = submit("-w n1");
    const JobId batch = submit("--network=good -w n2");
    Program srun(command("nobody", "srun --network=good -w n3 echo ran"));
    ASSERT_BECOMES(srun.err(), HasSubstr("paused network setups: new firmware until noon"));
    ASSERT_BECOMES(shown(batch), HasSubstr("new firmware until noon"));
    ASSERT_BECOMES(shown(held), HasSubstr("waiting until an earlier job's network"));
    EXPECT_EQ(state_of(batch), "CONFIGURING");

    as_admin("sluarun resume");
    EXPECT_EQ(srun.wait().out, "ran\n");
    ASSERT_TRUE(comes_to_rest());
    EXPECT_THAT(shown(batch) + shown(held), Not(HasSubstr("sluarun-waiting")));
}

} // namespace
} // namespace sluarun::test
