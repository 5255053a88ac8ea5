#include "runner/supervisor/switch/runs/teardowns_by_node.hpp"

#include "protocol/base/mapped.hpp"
#include "protocol/slurm/hostlist.hpp"

namespace sluarun {
namespace {

/// A list that cannot be expanded stands for itself.
std::vector<std::size_t> hashes_of(std::string_view nodes) {
    const auto hosts = expand_hostlist(nodes);
    const std::hash<std::string_view> hash;
    return hosts ? mapped(*hosts, hash) : std::vector{hash(nodes)};
}

} // namespace

TeardownsByNode::Mark TeardownsByNode::enter(std::string_view nodes) {
    for (const std::size_t node : nodes_of_[++latest_] = hashes_of(nodes))
        teardowns_on_[node].insert(latest_);
    return latest_;
}

void TeardownsByNode::leave(Mark teardown) {
    const auto indexed = nodes_of_.extract(teardown);
    if (!indexed)
        return;
    for (const std::size_t node : indexed.mapped())
        if (const auto marks = teardowns_on_.find(node); marks != teardowns_on_.end()) {
            marks->second.erase(teardown);
            if (marks->second.empty())
                teardowns_on_.erase(marks);
        }
}

std::optional<TeardownsByNode::Mark> TeardownsByNode::blocker(std::string_view nodes,
                                                              Mark horizon) const {
    std::optional<Mark> latest;
    for (const std::size_t node : hashes_of(nodes))
        if (const auto marks = teardowns_on_.find(node); marks != teardowns_on_.end())
            if (auto after = marks->second.upper_bound(horizon); after != marks->second.begin())
                latest = std::max(latest.value_or(0), *--after);
    return latest;
}

} // namespace sluarun
