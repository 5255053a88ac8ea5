// Waits that double, and that differ between runs so that these do not move in step.
#pragma once

#include "protocol/base/duration.hpp"
#include "protocol/slurm/sluid.hpp"

#include <algorithm>

namespace sluarun {

/// Never more than `longest`, and otherwise at least `first`. It is the same whenever it is asked.
inline Duration backoff(Duration first, Duration longest, std::uint32_t earlier_waits, Sluid run) {
    const Duration least = std::min(first * (1 << std::min(earlier_waits, 24U)), longest * 2 / 3);
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = (static_cast<std::uint64_t>(run) + earlier_waits) * golden_ratio;
    return least + least / 512 * static_cast<int>(mixed >> 56);
}

} // namespace sluarun
