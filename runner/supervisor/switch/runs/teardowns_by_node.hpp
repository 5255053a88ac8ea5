// Knows which teardowns are under way on which nodes, so that a setup can wait for them.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace sluarun {

class TeardownsByNode {
public:
    /// Rises with each teardown that enters.
    using Mark = std::uint64_t;

    Mark enter(std::string_view nodes);
    void leave(Mark teardown);
    Mark latest() const { return latest_; }

    /// The latest teardown on any of `nodes` that is still under way and entered by `horizon`.
    std::optional<Mark> blocker(std::string_view nodes, Mark horizon) const;

private:
    Mark latest_ = 0;
    std::unordered_map<Mark, std::vector<std::size_t>> nodes_of_;
    std::unordered_map<std::size_t, std::set<Mark>> teardowns_on_; // By the hash of the name.
};

} // namespace sluarun
