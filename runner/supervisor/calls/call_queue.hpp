// Decides which call runs next. Urgent calls, which undo things, go first and have a quarter of
// the slots to themselves, so that hung setups cannot hold them up.
#pragma once

#include <cstdint>
#include <optional>
#include <set>

namespace sluarun {

/// Rises with each call, and so gives the order of the queue.
using CallId = std::uint64_t;

inline std::uint32_t ordinary_slots(std::uint32_t max_calls) {
    return max_calls - max_calls / 4;
}

class CallQueue {
public:
    explicit CallQueue(std::uint32_t max_calls) : max_calls_(max_calls) {}

    void set_max_calls(std::uint32_t max_calls) { max_calls_ = max_calls; }

    void add(CallId call, bool urgent) { lane(urgent).waiting.insert(call); }
    void remove(CallId call, bool urgent) { lane(urgent).waiting.erase(call); }

    /// The next call that may run. It holds a slot until `free_slot`.
    std::optional<CallId> next() {
        const bool urgent = !urgent_.waiting.empty();
        Lane& chosen = lane(urgent);
        if (chosen.waiting.empty() || urgent_.running + ordinary_.running >= max_calls_ ||
            (!urgent && ordinary_.running >= ordinary_slots(max_calls_)))
            return std::nullopt;
        ++chosen.running;
        return chosen.waiting.extract(chosen.waiting.begin()).value();
    }

    void free_slot(bool urgent) { --lane(urgent).running; }

private:
    struct Lane {
        std::set<CallId> waiting;
        std::uint32_t running = 0;
    };

    Lane& lane(bool urgent) { return urgent ? urgent_ : ordinary_; }

    std::uint32_t max_calls_;
    Lane urgent_;
    Lane ordinary_;
};

} // namespace sluarun
