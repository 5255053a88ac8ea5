// What the functions of the `sluarun` table add to a setup.
#include "protocol/base/text.hpp"
#include "tests/bench/host.hpp"
#include "tests/bench/report.hpp"
#include "tests/support/http_server.hpp"

#include <list>

namespace sluarun::bench {
namespace {

std::string script_with(std::string_view body) {
    return formatted("function slurm_switch_job_start(job) {} return 0, 1 end\n"
                     "function slurm_switch_job_complete() return 0 end",
                     body);
}

/// The contenders take turns, so that a slow spell of the machine hits all alike.
std::vector<double> setup_times(std::list<Host>& hosts) {
    constexpr unsigned rounds = 9;
    std::vector<std::vector<double>> times(hosts.size());
    for (unsigned round = 0; round < rounds; ++round)
        for (std::size_t index = 0; Host& host : hosts)
            times[index++].push_back(host.latencies(21).median());
    std::vector<double> medians;
    for (std::vector<double>& of_one : times) {
        std::ranges::sort(of_one);
        medians.push_back(of_one[rounds / 2] * 1e3);
    }
    return medians;
}

void measure_calls(Report& report) {
    const test::HttpServer server(
        [](int connection, const auto&) { test::HttpServer::answer(connection, "{}"); });
    const std::pair<const char*, std::string> bodies[] = {
        {"plain", ""},
        {"http", formatted("assert(sluarun.http{{url = '{}'}}.body == '{{}}')", server.url())},
        {"curl", formatted("assert(sluarun.exec{{'curl', '--silent', '{}'}}.stdout == '{{}}')",
                           server.url())},
        {"exec", "assert(sluarun.exec{'/bin/true'}.code == 0)"},
        {"execute", "assert(os.execute('/bin/true'))"},
        {"scratch", "assert(io.open(sluarun.scratch() .. '/a', 'w')):close()"}};
    std::list<Host> hosts;
    for (const auto& [name, body] : bodies)
        hosts.emplace_back(script_with(body));
    const std::vector<double> times = setup_times(hosts);
    for (std::size_t index = 0; index < times.size(); ++index)
        report.push_back({formatted("{}_setup_ms", bodies[index].first), times[index]});
    report.push_back({"curl_to_http", times[2] / times[1], "whole setups"});
}

void measure_leases(Report& report) {
    const test::Scratch scratch;
    const std::string leasing = script_with("assert(sluarun.lease('key', 1, 1e6))");
    const auto in = [&](const char* folder) {
        return std::map<std::string, std::string>{{"state-dir", scratch.path(folder)}};
    };
    std::list<Host> hosts;
    hosts.emplace_back(script_with(""), in("none"));
    hosts.emplace_back(leasing, in("few")).setup_rate(10, 1);
    hosts.emplace_back(leasing, in("many")).setup_rate(50'000, 256);
    const std::vector<double> times = setup_times(hosts);
    report.push_back({"journalled_setup_ms", times[0]});
    report.push_back({"lease_among_10_ms", times[1], "a journalled setup with one"});
    report.push_back({"lease_among_50000_ms", times[2]});
}

} // namespace

void measure_tools(Report& report) {
    measure_calls(report);
    measure_leases(report);
}

} // namespace sluarun::bench
