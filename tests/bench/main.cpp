// bench [--json] [latency] [throughput] [footprint] [scaling] [operating] [tools]
#include "tests/bench/report.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <iostream>
#include <utility>

namespace sluarun::bench {
namespace {

struct Part {
    std::string_view name;
    void (*measure)(Report&);
};

constexpr std::array<Part, 6> parts{{{"latency", measure_latency},
                                     {"throughput", measure_throughput},
                                     {"footprint", measure_footprint},
                                     {"scaling", measure_scaling},
                                     {"operating", measure_operating},
                                     {"tools", measure_tools}}};

int run(std::vector<std::string_view> words) {
    const bool json = std::erase(words, "--json") > 0;
    if (words.empty())
        std::ranges::transform(parts, std::back_inserter(words), &Part::name);
    Report report;
    for (const std::string_view word : words) {
        const auto* part = std::ranges::find(parts, word, &Part::name);
        if (part == parts.end())
            throw std::runtime_error(
                "usage: [--json] [latency] [throughput] [footprint] [scaling] [operating] [tools]");
        part->measure(report);
        if (!json)
            std::cout << as_table(std::exchange(report, {})) << '\n' << std::flush;
    }
    if (json)
        std::cout << as_json(report);
    return 0;
}

} // namespace
} // namespace sluarun::bench

int main(int count, char** arguments) {
    std::signal(SIGPIPE, SIG_IGN); // A baseline that cannot run here is reported, not fatal.
    try {
        return sluarun::bench::run({arguments + 1, arguments + count});
    } catch (const std::exception& error) {
        std::cerr << "bench: " << error.what() << '\n';
        return 2;
    }
}
