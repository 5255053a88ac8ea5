#include "protocol/kinds/switch/run.hpp"

#include "protocol/base/text.hpp"
#include "protocol/slurm/hostlist.hpp"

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
    return parse_word<RunState>(state_names, name);
}

bool RunFilter::matches(const RunSummary& run) const {
    return job_id.value_or(run.job_id) == run.job_id && sluid.value_or(run.sluid) == run.sluid &&
           (node.empty() || std::ranges::contains(node_names(run.nodes), node));
}

} // namespace sluarun
