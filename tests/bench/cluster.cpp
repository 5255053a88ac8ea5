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
constexpr int launches_per_round = 7;
constexpr int usual_array = 50;

struct Setup {
    std::string name;
    std::string remark;
    test::Site site;
    bool takes_large_array = true;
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
    };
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

/// On a new cluster. The round after the last is for the large array alone.
void measure(const Setup& setup, int round, Results& results) {
    std::cerr << formatted("round {} of {}: {}\n", round + 1, rounds + 1, setup.name);
    const test::Scratch files;
    Cluster cluster(files);
    if (const Result<> isolated = cluster.isolate(); !isolated)
        throw std::runtime_error(isolated.error().message);
    cluster.start(setup.site);
    if (round < rounds)
        time_launches(cluster, results);
    const int count = round < rounds ? usual_array : 10 * usual_array;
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
