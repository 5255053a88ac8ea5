// Timings, in seconds.
#pragma once

#include <algorithm>
#include <chrono>
#include <numeric>
#include <vector>

namespace sluarun::bench {

using Clock = std::chrono::steady_clock;

/// Between the samples of a latency, for every contender alike.
inline constexpr std::chrono::microseconds pause_between_calls{2000};

inline double seconds_since(Clock::time_point began, Clock::time_point ended = Clock::now()) {
    return std::chrono::duration<double>(ended - began).count();
}

struct Samples : std::vector<double> {
    void add(const Samples& more) { insert(end(), more.begin(), more.end()); }

    double percentile(std::size_t rank) const {
        std::vector<double> sorted = *this;
        std::ranges::sort(sorted);
        return sorted.at(size() * rank / 100);
    }

    double median() const { return percentile(50); }
    double rate() const { return static_cast<double>(size()) / std::reduce(begin(), end()); }
};

} // namespace sluarun::bench
