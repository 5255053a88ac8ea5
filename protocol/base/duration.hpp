// The unit in which times are configured and reported.
#pragma once

#include <chrono>

namespace sluarun {

using Duration = std::chrono::nanoseconds;

inline double to_seconds(Duration duration) {
    return std::chrono::duration<double>(duration).count();
}

} // namespace sluarun
