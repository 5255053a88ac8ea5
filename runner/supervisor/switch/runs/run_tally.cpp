#include "runner/supervisor/switch/runs/run_tally.hpp"

namespace sluarun {

void RunTally::replace(Tallied& counted, const Tallied& now) {
    if (!counted.state.empty())
        --by_state_[counted.state];
    if (counted.failed_since)
        failures_.erase(failures_.find(*counted.failed_since));
    counted = now;
    if (!counted.state.empty())
        ++by_state_[counted.state];
    if (counted.failed_since)
        failures_.insert(*counted.failed_since);
}

void RunTally::setup_ended(const std::string& cause) {
    setups_failed_in_a_row_ = cause.empty() ? 0 : setups_failed_in_a_row_ + 1;
    last_setup_failure_ = cause;
}

RunCounts RunTally::counts() const {
    RunCounts counts{.failed_teardowns = failures_.size(),
                     .setups_failed_in_a_row = setups_failed_in_a_row_,
                     .last_setup_failure = last_setup_failure_};
    if (!failures_.empty())
        counts.oldest_failure = *failures_.begin();
    const auto add = [&](std::string_view state) {
        counts.by_state.emplace_back(state, by_state_.contains(state) ? by_state_.at(state) : 0);
    };
    for (int state = 0; state <= static_cast<int>(RunState::last); ++state)
        add(to_string(static_cast<RunState>(state)));
    add(waiting_state);
    return counts;
}

} // namespace sluarun
