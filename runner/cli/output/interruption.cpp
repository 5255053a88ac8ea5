#include "runner/cli/output/interruption.hpp"

#include "runner/cli/output/console.hpp"

#include <atomic>
#include <chrono>
#include <csignal>

namespace sluarun::cli {
namespace {

using SteadyClock = std::chrono::steady_clock;

// One request can come as several signals: timeout(1) sends to the process and then to its group.
// So the first takes effect only after this long, and those in between are part of it.
constexpr std::chrono::milliseconds settling_time{50};

constexpr SteadyClock::time_point never = SteadyClock::time_point::max();
std::atomic<SteadyClock::time_point> wind_up_at = never;
std::atomic<bool> given_up = false;

void note_signal(int number) {
    const SteadyClock::time_point now = SteadyClock::now();
    SteadyClock::time_point earlier = never;
    if (!wind_up_at.compare_exchange_strong(earlier, now + settling_time) && number == SIGINT &&
        now >= earlier)
        given_up = true;
}

} // namespace

void catch_interruptions() {
    struct sigaction action{};
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
        struct sigaction inherited{};
        ::sigaction(number, nullptr, &inherited);
        const bool under_nohup = number == SIGHUP && inherited.sa_handler == SIG_IGN;
        if (!under_nohup)
            ::sigaction(number, &action, nullptr);
    }
}

Interruption interruption() {
    if (given_up)
        return Interruption::give_up;
    return SteadyClock::now() >= wind_up_at.load() ? Interruption::wind_up : Interruption::none;
}

bool announce_interruption() {
    static std::atomic_flag told; // Drills and tests have many lives at once.
    const bool interrupted = interruption() != Interruption::none;
    if (interrupted && !told.test_and_set())
        complain("interrupted; cleaning up (Ctrl-C stops that too)");
    return interrupted;
}

} // namespace sluarun::cli
