// Waits for a condition, never for a fixed time.
#pragma once

#include <chrono>
#include <thread>

namespace sluarun::test {

/// Far longer than anything takes, even on a loaded machine: only a failing test waits this long.
inline constexpr std::chrono::seconds patience{30};

template <typename Condition>
[[nodiscard]] bool eventually(Condition condition, std::chrono::seconds limit = patience) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline)
            return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return true;
}

} // namespace sluarun::test
