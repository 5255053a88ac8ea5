#include "runner/supervisor/calls/call_statistics.hpp"

#include <algorithm>

namespace sluarun {

void CallStatistics::add(const Outcome& outcome) {
    constexpr std::size_t remembered = 4096;
    ++endings_.at(static_cast<std::size_t>(outcome.ending));
    if (outcome.ending == Ending::not_run)
        return;
    latest_.resize(std::min(timed_ + 1, remembered));
    latest_[timed_++ % remembered] = outcome.elapsed;
}

void CallStatistics::report(Status& status) const {
    for (std::size_t ending = 0; ending < endings_.size(); ++ending)
        status.endings.emplace_back(static_cast<Ending>(ending), endings_[ending]);
    if (latest_.empty())
        return;
    std::vector<Duration> sorted = latest_;
    std::ranges::sort(sorted);
    const auto percentile = [&](std::size_t rank) { return sorted[sorted.size() * rank / 100]; };
    status.latency = {percentile(50), percentile(90), percentile(99), sorted.back()};
}

} // namespace sluarun
