// Ends a child together with everything that it started: SIGCONT and SIGTERM, a wait, SIGKILL.
//
// The owner must be a subreaper, and so must its children. Then whatever a living child started
// is below it, and any other child of the owner is a stray left by one that has ended.
#pragma once

#include "protocol/base/duration.hpp"

#include <sys/types.h>

#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace sluarun {

using ChildId = std::uint64_t;

/// With this exit status a child declares that it leaves nothing behind, and is not reported.
inline constexpr int left_nothing_status = 86;

struct Swept {
    ChildId child = 0;
    std::int32_t wait_status = 0;
    std::vector<std::string> killed_programs; // The first few.
    bool gave_up = false;                     // Something would not die.
};

class Sweeper {
public:
    using Clock = std::chrono::steady_clock;

    /// `patience` bounds a whole sweep. Children that the owner has already are never strays.
    Sweeper(Duration kill_wait, Duration patience);

    void add(ChildId child, pid_t pid) { children_.emplace(pid, child); }

    /// `advance` will report this child, even if it has already ended.
    void stop(ChildId child);
    void stop_all();

    /// Reaps and signals. Call it after SIGCHLD, after a stop, and at `next_deadline`.
    std::vector<Swept> advance();

    std::optional<Clock::time_point> next_deadline() const;
    bool idle() const { return children_.empty() && sweeps_.empty(); }

private:
    struct Sweep {
        Swept report;
        pid_t pid = 0;
        bool reaped = false;
        bool killing = false;
        Clock::time_point began;
        std::unordered_set<pid_t> members; // All have had their SIGTERM.
        std::vector<pid_t> strays;         // The members that are now our own children.
    };

    Sweep& sweep_of(ChildId child, pid_t pid);
    bool reap();
    void assign(pid_t stray);
    static void terminate(pid_t root, const std::vector<Sweep*>& owners);

    Duration kill_wait_;
    Duration patience_;
    std::unordered_map<pid_t, ChildId> children_;
    std::unordered_map<ChildId, Sweep> sweeps_;
    std::unordered_set<pid_t> left_alone_;
};

} // namespace sluarun
