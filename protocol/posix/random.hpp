// Randomness for waits and names.
#pragma once

#include "protocol/base/duration.hpp"

#include <sys/random.h>

#include <cstdint>
#include <tuple>

namespace sluarun {

/// std::random_device would ask the processor what it can do, which is slow in a virtual machine.
template <typename Number = std::uint32_t>
Number random_number() {
    // Early in a boot the kernel has none to give, and the clock must do.
    auto number = Number(std::chrono::steady_clock::now().time_since_epoch().count());
    std::ignore = ::getrandom(&number, sizeof number, GRND_NONBLOCK);
    return number;
}

/// Between half and one and a half times `delay`, so that waiting clients do not move in step.
inline Duration with_jitter(Duration delay) {
    return delay / 2 + delay * (random_number() % 1000) / 1000;
}

} // namespace sluarun
