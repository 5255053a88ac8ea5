#include "protocol/kinds/switch/run.hpp"

#include <algorithm>
#include <array>

namespace sluarun {
namespace {

// The journal stores these names.
constexpr std::array<std::string_view, 6> state_names{"setting_up",   "up",         "abandoned",
                                                      "tearing_down", "retry_wait", "failed"};

} // namespace

std::string_view to_string(RunState state) {
    return state_names.at(static_cast<std::size_t>(state));
}

std::optional<RunState> parse_run_state(std::string_view name) {
    const auto* found = std::ranges::find(state_names, name);
    if (found == state_names.end())
        return std::nullopt;
    return static_cast<RunState>(found - state_names.begin());
}

} // namespace sluarun
