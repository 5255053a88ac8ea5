// Each kind of large input at two sizes, ten times apart. Cost must grow no faster than the input.
#include "protocol/base/text.hpp"
#include "tests/bench/baseline.hpp"
#include "tests/bench/host.hpp"
#include "tests/bench/report.hpp"
#include "tests/support/program.hpp"

#include <thread>

namespace sluarun::bench {
namespace {

double setup_time(const std::string& body, const std::string& top = {},
                  const std::string& nodes = {}) {
    Host host(top + "\nfunction slurm_switch_job_start(job) " + body + " end");
    host.nodes = nodes;
    host.latencies(4);
    return host.latencies(21).median();
}

double command_time(std::vector<std::string> arguments, unsigned count = 3) {
    arguments.insert(arguments.begin(), test::built_program("sluarun"));
    return Baseline::forking(std::move(arguments)).take(count).median();
}

double long_script(unsigned lines) {
    std::string script;
    for (unsigned line = 0; line < lines; line += 5)
        script += formatted("function f{0}(job)\n local a = job.job_id + {0}\n"
                            " local b = ('%d'):format(a)\n return {{a, b, n{0} = 1}}\nend\n",
                            line);
    return setup_time("return 0, f0(job)", script);
}

double large_jobinfo(unsigned entries) {
    return setup_time(
        formatted("local t = {{}} for i = 1, {} do t['port' .. i] = i end return 0, t", entries));
}

double many_nodes(unsigned count) {
    return setup_time("return 0, #sluarun.hostlist(job.nodes)", {},
                      formatted("r[1-{}]n[001-100]", count / 100));
}

double heavy_output(unsigned lines) {
    return setup_time(formatted(
        "local line = ('x'):rep(79) .. '\\n' for _ = 1, {} do io.write(line) end return 0", lines));
}

double large_job_file(unsigned jobs) {
    const test::Scratch scratch;
    std::string text = R"({"meta": {"slurm": {"release": "25.05.4"}}, "errors": [], "jobs": [)";
    for (unsigned job = 1; job <= jobs; ++job)
        text += formatted(R"({}{{"job_id": {}, "job_state": ["COMPLETED"], "network": "vnis=1",
            "nodes": "n{}", "node_count": {{"set": true, "infinite": false, "number": 1}},
            "comment": "{:x<1000}"}})",
                          job > 1 ? "," : "", job, job, "");
    return command_time({"run", scratch.write("switch.lua", usual_script()), "--job",
                         scratch.write("jobs.json", text + "]}"), "--job-id",
                         std::to_string(jobs)});
}

double reopened_journal(unsigned runs) {
    const test::Scratch state;
    const std::map<std::string, std::string> settings{{"state-dir", state.path("state")}};
    Host(usual_script(), settings).setup_rate(runs, 256);
    const Clock::time_point began = Clock::now();
    const Host reopened(usual_script(), settings);
    return seconds_since(began);
}

/// The median of other calls while one writes without end.
double latency_beside_flood() {
    Host host(usual_script() + "local start = slurm_switch_job_start "
                               "function slurm_switch_job_start(job) "
                               "while job.job_id == 1 do io.write(('x'):rep(79), '\\n') end "
                               "return start(job) end",
              {{"timeout", "600"}});
    host.submit_setup();
    return host.latencies(300, 1).median();
}

double step_time() {
    Host host("function slurm_switch_step_init() return 0, {VNI = 1} end");
    sluarun_jobinfo_t* jobinfo = nullptr;
    sluarun_jobinfo_unpack("\1\x08\1", 3, &jobinfo);
    Samples samples;
    while (samples.size() < 200) {
        std::this_thread::sleep_for(pause_between_calls);
        const Clock::time_point began = Clock::now();
        sluarun_step_t* step = sluarun_step_new(host.client(), 1, 1, nullptr, jobinfo);
        const sluarun_variable_t* environment = nullptr;
        std::size_t count = 0;
        if (sluarun_step_preinit(step) != 0 || sluarun_step_init(step, &environment, &count) != 0 ||
            sluarun_step_postfini(step) != 0 || count != 1)
            throw std::runtime_error(sluarun_last_error());
        sluarun_step_free(step);
        samples.push_back(seconds_since(began));
    }
    sluarun_jobinfo_free(jobinfo);
    return samples.median();
}

} // namespace

/// What each command takes beyond its time with a supervisor that has no run.
void measure_operating(Report& report) {
    const test::Scratch empty;
    const test::Scratch full;
    const Host idle(usual_script(), {{"state-dir", empty.path("state")}});
    Host(usual_script(), {{"state-dir", full.path("state")}}).life_rate(1, 1);
    const test::Finished filled = test::run_program(
        {{"sqlite3", full.path("state/history.db"),
          "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 1e6) "
          "INSERT INTO runs SELECT NULL, i, i, user, 'r' || i || 'n[1-4]', since, ended, jobinfo, "
          "script_hash, "
          "setup, setup_cause, teardown, teardown_cause FROM n, (SELECT * FROM runs LIMIT 1)"}});
    if (filled.status != 0)
        throw std::runtime_error(filled.err);
    Host busy(usual_script(), {{"state-dir", full.path("state")}});
    busy.setup_rate(50'000, 256);

    const auto time_of = [](const test::Scratch& site, std::vector<std::string> words) {
        words.insert(words.end(), {"--state-dir", site.path("state")});
        return command_time(std::move(words), 21) * 1e3;
    };
    for (const std::string form : {"check", "prometheus"}) {
        report.push_back({form + "_0_ms", time_of(empty, {"status", "--" + form})});
        report.push_back({form + "_50000_ms", time_of(full, {"status", "--" + form})});
    }
    report.push_back({"history_job_ms", time_of(full, {"history", "500000"}), "among a million"});
    report.push_back(
        {"history_node_ms",
         command_time({"history", "r500000n1", "--state-dir", full.path("state")}) * 1e3});
}

void measure_scaling(Report& report) {
    const auto at_two_sizes = [&](const char* name, unsigned size, double (*time)(unsigned)) {
        const double usual = time(size);
        const double tenfold = time(10 * size);
        report.push_back({formatted("{}_{}_ms", name, size), usual * 1e3});
        report.push_back({formatted("{}_{}_ms", name, 10 * size), tenfold * 1e3,
                          formatted("{:.1f} times as long", tenfold / usual)});
    };
    at_two_sizes("script_lines", 5000, long_script);
    at_two_sizes("jobinfo_entries", 3276, large_jobinfo);
    at_two_sizes("nodes", 10'000, many_nodes);
    at_two_sizes("output_lines", 10'000, heavy_output);
    at_two_sizes("job_file_jobs", 5000, large_job_file);
    at_two_sizes("journal_reopen", 10'000, reopened_journal);
    at_two_sizes("hres_prerun", 1, hres_prerun_time);
    report.push_back(
        {"require_modules_ms", setup_time("return 0", "require 'socket' require 'cjson'") * 1e3});
    report.push_back({"beside_flood_ms", latency_beside_flood() * 1e3, "a setup"});
    report.push_back({"step_ms", step_time() * 1e3, "all three functions"});
}

} // namespace sluarun::bench
