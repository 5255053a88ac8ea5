#include "runner/supervisor/runs/node_gate.hpp"

#include "protocol/hostlist.hpp"

#include <utility>

namespace sluarun {
namespace {

/// A list that cannot be expanded stands for itself.
std::vector<std::size_t> hashes_of(std::string_view nodes) {
    const auto hosts = expand_hostlist(nodes);
    if (!hosts)
        return {std::hash<std::string_view>()(nodes)};
    std::vector<std::size_t> hashes;
    hashes.reserve(hosts->size());
    for (const std::string& host : *hosts)
        hashes.push_back(std::hash<std::string>()(host));
    return hashes;
}

} // namespace

NodeGate::Mark NodeGate::enter(std::string nodes) {
    unindexed_.emplace(++latest_, std::move(nodes));
    return latest_;
}

void NodeGate::leave(Mark teardown) {
    unindexed_.erase(teardown);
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

std::optional<NodeGate::Mark> NodeGate::blocker(std::string_view nodes, Mark horizon) {
    for (const auto& [mark, list] : std::exchange(unindexed_, {}))
        for (const std::size_t node : nodes_of_[mark] = hashes_of(list))
            teardowns_on_[node].insert(mark);
    if (teardowns_on_.empty())
        return std::nullopt;

    std::optional<Mark> latest;
    for (const std::size_t node : hashes_of(nodes))
        if (const auto marks = teardowns_on_.find(node); marks != teardowns_on_.end())
            if (auto after = marks->second.upper_bound(horizon); after != marks->second.begin())
                latest = std::max(latest.value_or(0), *--after);
    return latest;
}

} // namespace sluarun
