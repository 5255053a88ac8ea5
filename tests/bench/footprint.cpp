// What sluarun costs while nothing happens, how quickly it notices an end, and how quickly it
// starts.
#include "tests/bench/baseline.hpp"
#include "tests/bench/host.hpp"
#include "tests/bench/report.hpp"
#include "tests/support/process_test.hpp"
#include "tests/support/program.hpp"

#include <sys/stat.h>

namespace sluarun::bench {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr double milli = 1e3;

double number_in(const fs::path& file, const std::string& label) {
    const std::string text = test::content_of(file);
    return std::stod(text.substr(text.find("\n" + label) + label.size() + 1));
}

fs::path proc(pid_t pid) {
    return "/proc/" + std::to_string(pid);
}

double context_switches() {
    double count = 0;
    for (const test::Descendant& process : test::descendants())
        for (const auto& thread : fs::directory_iterator(proc(process.pid) / "task"))
            count += number_in(thread.path() / "status", "voluntary_ctxt_switches:");
    return count;
}

void measure_sleeping_calls(Report& report) {
    constexpr std::size_t count = 2000;
    const test::Scratch scratch;
    ::mkfifo(scratch.path("never").c_str(), 0600);
    Host host(usual_script() +
                  "local start = slurm_switch_job_start function "
                  "slurm_switch_job_start(job) start(job) io.open('" +
                  scratch.path("asleep") + "', 'a'):write('x'):close() io.open('" +
                  scratch.path("never") + "') end",
              {{"max-calls", "4000"}, {"timeout", "600"}});
    for (std::size_t call = 0; call < count; ++call)
        host.submit_setup();
    const bool asleep = test::eventually([&] { return scratch.read("asleep").size() == count; });
    double kibibytes = 0;
    for (const test::Descendant& process : test::descendants())
        kibibytes += number_in(proc(process.pid) / "smaps_rollup", "Pss:");
    report.push_back(
        {"kib_per_call", asleep ? std::optional(kibibytes / count) : std::nullopt, "250 or less"});
}

void measure_idle(Report& report) {
    const test::Scratch state;
    Host host(usual_script(), {{"state-dir", state.path("state")}, {"timeout", "0.5"}});
    host.life_rate(100, 1);
    std::this_thread::sleep_for(3s); // A cancelled timer still wakes the loop once.
    const double before = context_switches();
    std::this_thread::sleep_for(3s);
    const pid_t supervisor = test::descendants_named("sluarun-supervisor").at(0);
    report.push_back({"idle_wakeups", context_switches() - before, "none, in 3 s"});
    report.push_back(
        {"idle_mib", number_in(proc(supervisor) / "status", "VmRSS:") / 1024, "10 or less"});
}

void measure_endings(Report& report) {
    const auto slowest = [](const std::string& body, const char* timeout) {
        Host host("function slurm_switch_job_start() " + body + " end", {{"timeout", timeout}});
        host.expects_failures = true;
        host.latencies(1);
        return host.latencies(20).percentile(99) * milli;
    };
    report.push_back({"timeout_lag_ms", slowest("os.execute('sleep 9')", "0.05") - 50,
                      "20 or less; the worst of 20"});
    report.push_back({"crash_lag_ms", slowest("os.execute('kill -SEGV $PPID')", "10"),
                      "20 or less; the worst of 20 whole calls"});
}

void measure_command(Report& report) {
    Baseline lua = Baseline::forking({"lua5.4", "-e", ""});
    Baseline run =
        Baseline::forking({test::built_program("sluarun"), "run",
                           BENCH_SOURCE_DIR "/../../scripts/examples/vni-pool/switch.lua"});
    Samples ours;
    Samples theirs;
    for (int round = 0; round < 10; ++round) {
        ours.add(run.take(20, pause_between_calls));
        theirs.add(lua.take(20, pause_between_calls));
    }
    report.push_back({"run_vs_lua", ours.median() / theirs.median(), "5 or less"});
    report.push_back({"run_ms", ours.median() * milli});
}

} // namespace

void measure_footprint(Report& report) {
    measure_sleeping_calls(report);
    measure_idle(report);
    measure_endings(report);
    measure_command(report);
}

} // namespace sluarun::bench
