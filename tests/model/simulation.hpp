// Time, chance and the script file, made up from a seed. simulation.cpp defines Clock, Loop, Timer,
// Worker and ScriptFile on top of them.
#pragma once

#include "runner/supervisor/io/loop.hpp"

#include <map>
#include <random>

namespace sluarun::test {

/// There is one at a time.
class Simulation {
public:
    explicit Simulation(unsigned seed);
    static Simulation& current();

    /// No two readings are equal.
    Clock::time_point now() { return now_ += Duration(1); }

    /// Dropped if `owner` has gone by then.
    void after(Duration delay, std::weak_ptr<void> owner, Callback callback);
    void run_for(Duration time);

    int below(int limit) { return static_cast<int>(random_() % limit); }
    bool one_in(int times) { return below(times) == 0; }
    Duration up_to(Duration longest) { return longest * below(1001) / 1000; }

    /// Says no once `has_faults` is off.
    bool fault_one_in(int times) { return has_faults && one_in(times); }

    bool has_faults = true;
    bool file_system_hangs = false; // For all work that begins meanwhile.
    std::optional<std::string> script_text;

private:
    std::mt19937 random_;
    Clock::time_point now_{std::chrono::hours(1)};
    std::multimap<Clock::time_point, std::pair<std::weak_ptr<void>, Callback>> events_;
};

} // namespace sluarun::test
