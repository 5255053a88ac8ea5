// cluster_bench [--json]: what the plugins cost on the tests' private cluster.
#include "tests/slurm/cluster.hpp"
#include "tests/bench/report.hpp"
#include "tests/bench/samples.hpp"

#include <iostream>
#include <map>

namespace sluarun::bench {
namespace {

using test::Cluster;

constexpr int rounds = 3;
constexpr int launches_per_round = 15;
constexpr int usual_array = 50;

struct Setup {
    std::string name;
    std::string remark;
    test::Site site;
    bool takes_large_array = true;
    bool takes_arrays = true;
};

std::vector<Setup> setups() {
    return {
        {"plain", "Slurm alone", {.prep_plugins = "script", .spank = ""}},
        {"scripts",
         "Slurm alone, /bin/true as PrologSlurmctld and EpilogSlurmctld",
         {.slurm_conf = "PrologSlurmctld=/bin/true\nEpilogSlurmctld=/bin/true",
          .prep_plugins = "script",
          .spank = ""}},
        {"prep", "setup and teardown", {.spank = ""}},
        {"steps", "setup, teardown and step functions", {.fabric_flags = {"steps"}}},
        {"held", "setup and a blocking teardown", {.fabric_flags = {"block"}, .spank = ""}, false},
        {"outside",
         "both plugins, jobs outside partitions",
         {.fabric_flags = {"steps"},
          .settings = "partitions = other\n",
          .slurm_conf = "PartitionName=other Nodes=n3"},
         false,
         false},
        {"outside_prep",
         "the same without the SPANK plugin",
         {.settings = "partitions = other\n",
          .slurm_conf = "PartitionName=other Nodes=n3",
          .spank = ""},
         false,
         false},
    };
}

void start(Cluster& cluster, const test::Site& site) {
    if (const Result<> isolated = cluster.isolate(); !isolated)
        throw std::runtime_error(isolated.error().message);
    cluster.start(site);
}

void await_no_jobs(const Cluster& cluster) {
    const auto jobs = [&] { return cluster.as_admin("squeue -h -o %t"); };
    if (!test::becomes(jobs, "", std::chrono::minutes(10)))
        throw std::runtime_error("jobs did not end:\n" + cluster.diagnosis());
}

double milliseconds_for(const Cluster& cluster, const std::string& command) {
    const auto began = Clock::now();
    if (const test::Finished finished = cluster.as_owner(command); finished.status != 0)
        throw std::runtime_error(formatted("{}: {}", command, finished.err));
    return 1000 * seconds_since(began);
}

double jobs_per_second(const Cluster& cluster, int count) {
    const auto began = Clock::now();
    const test::JobId array =
        cluster.submit(formatted("--network=a --array=1-{} -o /dev/null", count), "srun true");
    await_no_jobs(cluster);
    const double rate = count / seconds_since(began);
    if (cluster.as_admin(formatted("squeue -h -t completed -j {} | wc -l", array)) !=
        formatted("{}\n", count))
        throw std::runtime_error("jobs failed:\n" + cluster.diagnosis());
    return rate;
}

using Results = std::map<std::string, Samples>;

void time_launches(const Cluster& cluster, Results& results) {
    const test::JobId job = cluster.submit("--network=a", "echo started; exec sleep 600");
    if (!test::becomes([&] { return cluster.output_of(job); }, "started\n"))
        throw std::runtime_error("a job did not start:\n" + cluster.diagnosis());
    for (int launch = 0; launch < launches_per_round; ++launch)
        results["step_ms"].push_back(
            milliseconds_for(cluster, formatted("srun --jobid={} true", job)));
    cluster.as_admin(formatted("scancel {}", job));

    for (int launch = 0; launch < launches_per_round; ++launch) {
        await_no_jobs(cluster);
        results["srun_ms"].push_back(milliseconds_for(cluster, "srun --network=a true"));
    }
    await_no_jobs(cluster);
}

/// Each line of the file has a time in seconds.
std::vector<double> times_in(const test::Scratch& files, const std::string& name) {
    std::vector<double> times;
    for (const std::string& line : files.lines(name))
        times.push_back(std::stod(line));
    return times;
}

/// From the end of a blocking teardown to the first command of the job that waits for its node.
void time_handovers(const Cluster& cluster, const test::Scratch& files, Samples& milliseconds) {
    constexpr int jobs = 21;
    cluster.submit(formatted("--network=teardown=timed --exclusive -w n1 --array=1-{}", jobs),
                   "date +%s.%N >>started");
    await_no_jobs(cluster);
    const std::vector<double> started = times_in(files, "work/started");
    const std::vector<double> torn_down = times_in(files, "fabric/torn-down");
    for (int job = 1; job < jobs; ++job)
        milliseconds.push_back(1000 * (started.at(job) - torn_down.at(job - 1)));
}

/// The first step of a job on a node where a neighbour's blocking teardown has just begun.
void time_first_steps(const Cluster& cluster, Samples& milliseconds) {
    for (int launch = 0; launch < launches_per_round; ++launch) {
        const test::JobId job = cluster.submit_lasting("-N2 -w n[2-3]");
        if (!test::becomes([&] { return cluster.output_of(job); }, "started\n"))
            throw std::runtime_error("a job did not start:\n" + cluster.diagnosis());
        milliseconds_for(cluster, "srun --network=teardown=timed -w n3 true");
        milliseconds.push_back(
            milliseconds_for(cluster, formatted("srun --jobid={} -N2 true", job)));
        cluster.end_job(job);
        await_no_jobs(cluster);
    }
}

void measure_holds(Report& report) {
    std::cerr << "holds\n";
    const test::Scratch files;
    Cluster cluster(files);
    start(cluster, {.fabric_flags = {"block"}, .default_scheduler = true});
    Samples handovers;
    Samples first_steps;
    time_handovers(cluster, files, handovers);
    time_first_steps(cluster, first_steps);
    report.push_back(
        {"handover_ms", handovers.median(), "teardown's end to the next exclusive job"});
    report.push_back({"handover_worst_ms", std::ranges::max(handovers), "200 or less"});
    report.push_back({"shared_first_step_worst_ms", std::ranges::max(first_steps),
                      "a first srun beside a blocking teardown"});
}

/// On a new cluster. The round after the last is for the large array alone.
void measure(const Setup& setup, int round, Results& results) {
    std::cerr << formatted("round {} of {}: {}\n", round + 1, rounds + 1, setup.name);
    const test::Scratch files;
    Cluster cluster(files);
    start(cluster, setup.site);
    if (round < rounds)
        time_launches(cluster, results);
    const int count = round < rounds ? usual_array : 10 * usual_array;
    if (setup.takes_arrays)
        results[formatted("jobs_per_s_{}", count)].push_back(jobs_per_second(cluster, count));
}

Report measure_all() {
    std::map<std::string, Results> results;
    for (int round = 0; round <= rounds; ++round)
        for (const Setup& setup : setups())
            if (round < rounds || setup.takes_large_array)
                measure(setup, round, results[setup.name]);
    Report report;
    for (const Setup& setup : setups())
        for (const auto& [key, samples] : results[setup.name])
            report.push_back({formatted("{}_{}", setup.name, key), samples.median(), setup.remark});
    const auto srun = [&](const char* name) { return results[name]["srun_ms"].median(); };
    report.push_back({"outside_vs_plain", srun("outside") / srun("plain"), "1.15 or less"});
    report.push_back(
        {"outside_prep_vs_plain", srun("outside_prep") / srun("plain"), "1.15 or less"});
    measure_holds(report);
    return report;
}

} // namespace
} // namespace sluarun::bench

int main(int count, char** arguments) {
    using namespace sluarun::bench;
    try {
        const bool json = count == 2 && std::string_view(arguments[1]) == "--json";
        if (count > 1 && !json)
            throw std::runtime_error("usage: scripts/bench --cluster [--json]");
        const Report report = measure_all();
        std::cout << (json ? as_json(report) : as_table(report));
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "bench: " << error.what() << '\n';
        return 2;
    }
}
