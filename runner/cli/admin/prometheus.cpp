#include "runner/cli/admin/prometheus.hpp"

#include "protocol/base/text.hpp"
#include "runner/cli/admin/problems.hpp"

namespace sluarun::cli {
namespace {

/// Label values are our own names and digits, which need no escapes.
class Metrics {
public:
    void begin(std::string_view name, std::string_view type, std::string_view help) {
        name_ = formatted("sluarun_{}", name);
        text += formatted("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
    }

    template <typename Number>
    void add(Number value, std::string_view labels = "", std::string_view suffix = "") {
        text += formatted("{}{}{} {}\n", name_, suffix,
                          labels.empty() ? "" : formatted("{{{}}}", labels),
                          decimal(static_cast<double>(value)));
    }

    void gauge(std::string_view name, std::string_view help, auto value) {
        begin(name, "gauge", help);
        add(value);
    }

    std::string text;

private:
    std::string name_;
};

void add_calls(Metrics& metrics, const std::vector<FunctionCounts>& functions) {
    metrics.begin("calls_total", "counter", "Calls that have ended, by function and verdict.");
    for (const FunctionCounts& counts : functions)
        for (const auto& [verdict, count] :
             {std::pair("ok", counts.ok), {"failed", counts.failed}, {"later", counts.later}})
            metrics.add(count,
                        formatted(R"(function="{}",verdict="{}")", counts.function, verdict));

    metrics.begin("call_duration_seconds", "histogram", "The time that calls took to run.");
    for (const FunctionCounts& counts : functions) {
        const std::string function = formatted(R"(function="{}")", counts.function);
        for (std::size_t index = 0; const double bound : FunctionCounts::bounds)
            metrics.add(counts.at_most.at(index++),
                        formatted(R"({},le="{}")", function, decimal(bound)), "_bucket");
        metrics.add(counts.at_most.back(), function + R"(,le="+Inf")", "_bucket");
        metrics.add(to_seconds(counts.total_time), function, "_sum");
        metrics.add(counts.at_most.back(), function, "_count");
    }
}

} // namespace

std::string prometheus_text(const Result<Status>& status) {
    Metrics metrics;
    metrics.gauge("up", "Whether the supervisor answered.", status ? 1 : 0);
    if (!status)
        return metrics.text;
    const RunCounts& counts = status->counts;
    metrics.gauge("problems", "The problems that sluarun status --check names.",
                  problems_of(*status).size());
    metrics.gauge("outage", "Whether calls wait because sluarun_health fails.",
                  status->outage ? 1 : 0);
    metrics.gauge("paused", "Whether calls wait for sluarun resume.", status->pause ? 1 : 0);
    metrics.begin("runs", "gauge", "Open runs, by state.");
    for (const auto& [state, count] : counts.by_state)
        metrics.add(count, formatted(R"(state="{}")", state));
    metrics.gauge("failed_teardowns", "Runs whose teardown has failed, and not yet succeeded.",
                  counts.failed_teardowns);
    metrics.gauge("oldest_failure_age_seconds", "Since the first of those failed; 0 without one.",
                  counts.oldest_failure ? to_seconds(time_since(*counts.oldest_failure)) : 0);
    metrics.gauge("consecutive_setup_failures", "Setups that have failed since one succeeded.",
                  counts.setups_failed_in_a_row);
    metrics.gauge("calls_running", "Calls that are running.", status->calls.size());
    metrics.gauge("calls_queued", "Calls that wait for a slot.", status->queued);
    add_calls(metrics, status->functions);
    metrics.begin("script_info", "gauge", "The SHA-256 of the script that serves.");
    metrics.add(1, formatted(R"(hash="{}")", status->script_hash));
    metrics.begin("dropped_log_records_total", "counter", "Records that a stalled log has lost.");
    metrics.add(status->dropped_log_records);
    metrics.gauge("uptime_seconds", "Since the supervisor started.", to_seconds(status->uptime));
    return metrics.text;
}

} // namespace sluarun::cli
