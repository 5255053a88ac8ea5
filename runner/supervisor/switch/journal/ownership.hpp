// Watches a state-dir that another controller may take over, and ends the process once it has.
#pragma once

#include "runner/supervisor/io/worker.hpp"
#include "runner/supervisor/switch/journal/state_folder.hpp"

namespace sluarun {

/// Blocks. The end is as a crash, so that no file is tidied away. The fork server ends the calls.
void end_if_taken_over(const StateFolder& folder);

class Ownership {
public:
    /// `on_doubt_over` follows each time that `is_in_doubt` may have become false.
    Ownership(Loop& loop, std::shared_ptr<const StateFolder> folder, Callback on_doubt_over);

    /// True if the last look is old, as after the host hung: no call may start before the next.
    /// Not if that look hangs in turn. Teardowns must go on then, and no setup can.
    bool is_in_doubt() const { return !has_stalled() && Clock::now() - ours_at_ > look_holds_for; }

    bool has_stalled() const { return rounds_unanswered_ > look_holds_for / between_looks; }

private:
    static constexpr Duration between_looks = std::chrono::milliseconds(250);
    static constexpr Duration look_holds_for = stall_after;

    void look();

    std::shared_ptr<const StateFolder> folder_;
    Callback on_doubt_over_;
    Clock::time_point ours_at_ = Clock::now();
    std::int64_t rounds_unanswered_ = 0; // A time would also pass while we are suspended.
    Timer timer_;
    Worker checker_;
};

} // namespace sluarun
