// Takes jobs through random upsets on 20 nodes. The seed fixes what is done, though not its timing.
#include "tests/slurm/campaign_ledger.hpp"
#include "tests/slurm/cluster_test.hpp"

#include <random>

namespace sluarun::test {
namespace {

constexpr int node_count = 20;
constexpr int jobs_between_upsets = 4;
constexpr int most_ready_jobs = 16;

int from_environment(const char* name, int otherwise) {
    const char* text = std::getenv(name);
    return text ? parse_number<int>(text).value() : otherwise;
}

class Campaign : public ClusterTest {
protected:
    void start_cluster() {
        const std::string ledger = scratch.write("ledger", "");
        const std::string prolog = scratch.write(
            "prolog",
            "#!/bin/sh\nset -f; echo allocated $SLURM_JOB_ID $SLURM_JOB_NODELIST >>" + ledger);
        start({.settings = "timeout = 120\n",
               .slurm_conf = "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\nKillWait=2\n"
                             "SchedulerParameters=nohold_on_prolog_fail\n"
                             "PartitionName=urgent Nodes=ALL PriorityTier=2\n"
                             "PrologSlurmctld=" +
                             prolog,
               .before_daemons = "chmod 755 ../prolog && chmod 666 ../ledger && "
                                 "ln -s ../ledger ../fabric && install -m 644 " SLUARUN_SOURCE_DIR
                                 "/tests/slurm/campaign.lua ../etc/switch.lua",
               .as_daemon = true,
               .nodes = node_count,
               .cpus = 1});
    }

    int below(int limit) { return static_cast<int>(random() % limit); }

    void submit_one(const std::string& options) {
        const bool has_network = below(3) > 0;
        const int nodes = 1 + below(3);
        submit(formatted("-N{} -t1 {} {}", nodes, has_network ? "--network=a" : "", options),
               formatted(R"(set -f
                   export OF_BATCH=${{TOKEN:--}}
                   unset TOKEN
                   echo ran $SLURM_JOB_ID $SLURM_JOB_NODELIST {} $OF_BATCH >>../ledger
                   srun --immediate=5 sh -c 'echo step $SLURM_JOB_ID $SLURMD_NODENAME $OF_BATCH ${{TOKEN:--}} >>../ledger; sleep {}')",
                         has_network ? "net" : "plain", below(20) / 10.0));
    }

    /// Applies `command` to one of the jobs that have nodes.
    void to_some_job(const std::string& command) {
        as("root", formatted("set -- $(squeue -h -t running,configuring -o %A); "
                             "[ $# = 0 ] || {{ shift $(({} % $#)); {} $1; }}",
                             below(1000), command));
    }

    void restart_controller(int signal) {
        stop_controller(Controller::primary, signal);
        start_controller(Controller::primary);
    }

    /// Slurm does this with no plugin too: if it forgets a start altogether, and that job ends
    /// before its node has registered, the job's next launch there drains the node.
    void resume_nodes_of_double_launches() {
        double_launches += std::stoi(as_admin(
            "sinfo -h -p main -N -o '%N %E' | sed -n 's/ Duplicate jobid$//p' | tee doubled | "
            "xargs -rI NODE scontrol update node=NODE state=resume; wc -l <doubled"));
    }

    std::string jobs_left() {
        resume_nodes_of_double_launches();
        return as_admin("squeue -h -o '%A %T %r %N'");
    }

    void set_a_node_down_for_a_moment() {
        const std::string update = formatted("scontrol update node=n{} ", 1 + below(node_count));
        as_admin(update + "state=down reason=campaign");
        submit_one("");
        as("root", update + "state=resume");
    }

    /// Every kind comes once in each round, so that a short campaign has them all.
    void upset() {
        if (upsets_left.empty()) {
            upsets_left = {
                [this] { to_some_job("scancel"); },
                [this] { to_some_job("scancel"); },
                [this] { to_some_job("scontrol requeue"); },
                [this] { to_some_job("scontrol requeue"); },
                [this] { submit_one(formatted("-p urgent -w n{}", 1 + below(4))); },
                [this] { submit_one("-p urgent -N12"); },
                [this] { set_a_node_down_for_a_moment(); },
                [this] { reconfigure(); },
                [this] { restart_controller(SIGTERM); },
                [this] { restart_controller(SIGKILL); },
            };
            std::ranges::shuffle(upsets_left, random);
        }
        upsets_left.back()();
        upsets_left.pop_back();
    }

    ::testing::AssertionResult queue_shortens() const {
        const std::string is_short =
            formatted("[ $(squeue -h -t pending -o %r | grep -vc BeginTime) -lt {} ] && echo short",
                      most_ready_jobs);
        return becomes([&] { return as("root", is_short).out; }, "short\n", 5 * patience);
    }

    const int seed = from_environment("SLUARUN_CAMPAIGN_SEED", 1);
    std::mt19937 random{static_cast<unsigned>(seed)};
    std::vector<std::function<void()>> upsets_left;
    int double_launches = 0;
};

TEST_F(Campaign, KeepsJobsApartAndLeavesNothingBehind) {
    const int jobs = from_environment("SLUARUN_CAMPAIGN_JOBS", 80);
    start_cluster();
    for (int job = 1; job <= jobs; ++job) {
        submit_one("");
        if (job % jobs_between_upsets == 0) {
            resume_nodes_of_double_launches();
            ASSERT_TRUE(queue_shortens());
            upset();
        }
    }
    // Slurm notices some jobs whose end it has forgotten only when their time is up.
    ASSERT_BECOMES(jobs_left(), "", 7 * patience);
    resume_nodes_of_double_launches();
    // A node that ran a start which Slurm forgot gets no epilog, and keeps its copy for a while.
    as_admin("rm -f ../spool/*/sluarun.*");
    EXPECT_TRUE(comes_to_rest());

    LedgerVerdict verdict = judge_ledger(scratch.lines("ledger"));
    EXPECT_THAT(verdict.violations, ::testing::IsEmpty()) << scratch.read("ledger");
    EXPECT_GT(verdict.counts["ran"], jobs / 2);
    EXPECT_GT(verdict.counts["step"], jobs / 2);
    EXPECT_GT(verdict.counts["handed over"], 0);
    EXPECT_THAT(as("root", "grep -h 'sluarun.*fail' ../log/primary").out, ::testing::IsEmpty());
    verdict.counts["aborted"] =
        static_cast<int>(times_logged(Controller::primary, "forgotten its launch"));
    verdict.counts["launched twice"] = double_launches;
    std::cout << "seed " << seed << ": " << ::testing::PrintToString(verdict.counts) << '\n';
}

} // namespace
} // namespace sluarun::test
