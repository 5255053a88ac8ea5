// Knows which teardowns are under way on which nodes, so that a setup can wait for them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace sluarun {

class NodeGate {
public:
    /// Rises with each teardown that enters.
    using Mark = std::uint64_t;

    Mark enter(std::string nodes);
    void leave(Mark teardown);
    Mark latest() const { return latest_; }

    /// The latest teardown on any of `nodes` that is still under way and entered by `horizon`.
    std::optional<Mark> blocker(std::string_view nodes, Mark horizon);

private:
    Mark latest_ = 0;
    std::map<Mark, std::string> unindexed_; // Node lists are expanded only once a setup asks.
    std::unordered_map<Mark, std::vector<std::size_t>> nodes_of_;
    std::unordered_map<std::size_t, std::set<Mark>> teardowns_on_; // By the hash of the name.
};

} // namespace sluarun
