#include "runner/cli/admin/problems.hpp"

#include "runner/cli/output/wording.hpp"

namespace sluarun::cli {
namespace {

constexpr std::uint32_t tolerated_failures_in_a_row = 4;

std::string described(std::string_view what, const Standstill& standstill) {
    return formatted("{} for {}{}{}", what, readable(time_since(standstill.since)),
                     standstill.reason.empty() ? "" : ": ", standstill.reason);
}

} // namespace

std::vector<std::string> problems_of(const Status& status) {
    std::vector<std::string> problems;
    const std::string_view script_problem = first_line(status.script_problem);
    const RunCounts& counts = status.counts;
    if (!status.script_usable)
        problems.push_back(formatted("no usable script: {}", script_problem));
    if (!status.journal_problem.empty())
        problems.push_back("setups are refused: " + status.journal_problem);
    problems.append_range(status.stalls);
    if (status.outage)
        problems.push_back(described("outage", *status.outage));
    if (status.pause)
        problems.push_back(described("paused", *status.pause));
    if (counts.failed_teardowns > 0)
        problems.push_back(counted(counts.failed_teardowns, "teardown") + " failed");
    if (counts.setups_failed_in_a_row > tolerated_failures_in_a_row)
        problems.push_back(formatted("the last {} setups failed: {}", counts.setups_failed_in_a_row,
                                     counts.last_setup_failure));
    problems.append_range(status.faults);
    if (status.script_usable && !script_problem.empty())
        problems.push_back(formatted("an edit is being ignored: {}", script_problem));
    return problems;
}

std::uint64_t open_runs(const Status& status) {
    std::uint64_t all = 0;
    for (const auto& [state, count] : status.counts.by_state)
        all += count;
    return all;
}

std::uint64_t runs_in(const Status& status, std::string_view state) {
    for (const auto& [name, count] : status.counts.by_state)
        if (name == state)
            return count;
    return 0;
}

Duration time_since(std::int64_t time) {
    return std::max<Duration>(
        std::chrono::system_clock::now().time_since_epoch() - std::chrono::milliseconds(time), {});
}

} // namespace sluarun::cli
