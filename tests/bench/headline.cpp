// A call's latency and rate beside the baselines. The contenders take turns in short rounds, so
// that a noisy moment hits them all.
#include "tests/bench/baseline.hpp"
#include "tests/bench/host.hpp"
#include "tests/bench/report.hpp"

#include <unistd.h>

#include <sstream>

namespace sluarun::bench {
namespace {

constexpr double micro = 1e6;

/// The ticks for which a hypervisor has kept this machine's cores waiting.
double stolen_ticks() {
    std::istringstream totals(test::content_of("/proc/stat").substr(sizeof "cpu"));
    double ticks = 0;
    for (int column = 1; column <= 8; ++column)
        totals >> ticks;
    return ticks;
}

} // namespace

void measure_latency(Report& report) {
    const test::Scratch cluster;
    const std::string probe = BENCH_BUILD_DIR "/slurmscriptd_probe";
    std::optional<Baseline> slurmscriptd;
    if (::geteuid() == 0 && std::filesystem::exists(probe))
        slurmscriptd.emplace(std::vector<std::string>{BENCH_SOURCE_DIR "/slurmscriptd_cluster",
                                                      cluster.folder(), probe});
    if (slurmscriptd && slurmscriptd->take(1).empty())
        slurmscriptd.reset();
    Baseline fork = Baseline::forking();
    Host host;
    Host journalled(usual_script(), {{"state-dir", cluster.path("sluarun")}});
    journalled.latencies(20);
    host.latencies(20);
    host.submit_times.clear();

    const double stolen_before = stolen_ticks();
    const Clock::time_point began = Clock::now();
    Samples ours;
    Samples with_journal;
    Samples forks;
    Samples theirs;
    for (int round = 0; round < 20; ++round) {
        forks.add(fork.take(50, pause_between_calls));
        ours.add(host.latencies(50));
        with_journal.add(journalled.latencies(50));
        if (slurmscriptd)
            theirs.add(slurmscriptd->take(5, pause_between_calls));
    }
    const double all_ticks = seconds_since(began) * static_cast<double>(::sysconf(_SC_CLK_TCK)) *
                             static_cast<double>(::sysconf(_SC_NPROCESSORS_ONLN));
    const auto of_theirs = [&](double factor) {
        return theirs.empty() ? std::nullopt : std::optional(theirs.median() * factor);
    };
    report.insert(
        report.end(),
        {{"latency_vs_slurmscriptd", of_theirs(1 / ours.median()),
          theirs.empty() ? "needs root, and Slurm with its headers" : "60 or more; aim for 100"},
         {"latency_vs_fork", ours.median() / forks.median(), "1.5 or less"},
         {"submit_vs_fork", host.submit_times.median() / forks.median(), "0.15 or less"},
         {"latency_us", ours.median() * micro},
         {"latency_p99_us", ours.percentile(99) * micro},
         {"journalled_us", with_journal.median() * micro},
         {"fork_us", forks.median() * micro},
         {"fork_p99_us", forks.percentile(99) * micro},
         {"slurmscriptd_us", of_theirs(micro)},
         {"stolen_percent", 100 * (stolen_ticks() - stolen_before) / all_ticks,
          "above a few, the latencies show the hypervisor"}});
}

void measure_throughput(Report& report) {
    Baseline fork = Baseline::forking();
    Baseline exec = Baseline::forking(
        {"lua5.4", BENCH_SOURCE_DIR "/as_process.lua", BENCH_SOURCE_DIR "/switch.lua"});
    const test::Scratch state;
    Host plain;
    Host journalled(usual_script(), {{"state-dir", state.path("state")}});

    std::map<std::string, Samples> rates;
    for (int round = 0; round < 7; ++round) {
        rates["forks"].push_back(fork.take(2000).rate());
        rates["calls"].push_back(plain.setup_rate(3000, 64));
        rates["execs"].push_back(exec.take(300).rate());
        rates["lives"].push_back(plain.life_rate(1500, 256));
        rates["journalled_lives"].push_back(journalled.life_rate(1500, 256));
    }
    const auto ratio = [&](const char* one, const char* other) {
        return rates[one].median() / rates[other].median();
    };
    report.insert(report.end(),
                  {{"throughput_vs_fork", ratio("calls", "forks"), "0.7 or more"},
                   {"throughput_vs_exec", ratio("calls", "execs"), "4 or more"},
                   {"journal_vs_none", ratio("journalled_lives", "lives"), "0.7 or more"}});
    for (const auto& [name, samples] : rates)
        report.push_back({name + "_per_s", samples.median()});
}

} // namespace sluarun::bench
