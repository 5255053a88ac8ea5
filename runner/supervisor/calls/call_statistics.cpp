#include "runner/supervisor/calls/call_statistics.hpp"

#include <algorithm>

namespace sluarun {

void CallStatistics::add(const Invocation& call, const Outcome& outcome) {
    constexpr std::size_t remembered = 4096;
    ++endings_.at(static_cast<std::size_t>(outcome.ending));
    // Its job has ended, or it is made again after a pause or an outage.
    if (outcome.why_not_run == NotRun::withdrawn)
        return;

    const Contract& contract = contract_of(call.kind);
    const ScriptFunction* known = contract.find(call.function);
    FunctionCounts& counts = functions_[known ? known->name : "other"];
    ++(outcome.asks_for_later()                  ? counts.later
       : contract.passed(call.function, outcome) ? counts.ok
                                                 : counts.failed);
    if (outcome.ending == Ending::not_run)
        return;
    const auto first =
        std::ranges::lower_bound(FunctionCounts::bounds, to_seconds(outcome.elapsed)) -
        std::begin(FunctionCounts::bounds);
    for (std::uint64_t& count : std::span(counts.at_most).subspan(first))
        ++count;
    counts.total_time += outcome.elapsed;
    latest_.resize(std::min(timed_ + 1, remembered));
    latest_[timed_++ % remembered] = outcome.elapsed;
}

void CallStatistics::report(Status& status) const {
    for (std::size_t ending = 0; ending < endings_.size(); ++ending)
        status.endings.emplace_back(static_cast<Ending>(ending), endings_[ending]);
    for (const auto& [name, counts] : functions_)
        status.functions.emplace_back(counts).function = name;
    if (latest_.empty())
        return;
    std::vector<Duration> sorted = latest_;
    std::ranges::sort(sorted);
    const auto percentile = [&](std::size_t rank) { return sorted[sorted.size() * rank / 100]; };
    status.latency = {percentile(50), percentile(90), percentile(99), sorted.back()};
}

} // namespace sluarun
