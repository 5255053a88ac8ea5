// The figures of one run of the benchmark, as a table or as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sluarun::bench {

struct Figure {
    std::string key;
    std::optional<double> value; // Nothing if it could not be measured here.
    std::string remark;
};

using Report = std::vector<Figure>;

std::string as_table(const Report& report);
std::string as_json(const Report& report);

// The parts of the benchmark.
void measure_latency(Report& report);
void measure_throughput(Report& report);
void measure_footprint(Report& report);
void measure_scaling(Report& report);
void measure_operating(Report& report);
void measure_tools(Report& report);

/// In seconds, for a job that asks for this many resources.
double hres_prerun_time(unsigned resource_count);

} // namespace sluarun::bench
