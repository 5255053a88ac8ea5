// Counts how calls ended, and remembers how long the latest took.
#pragma once

#include "protocol/calls/invocation.hpp"
#include "protocol/messages/status.hpp"

#include <array>
#include <map>

namespace sluarun {

class CallStatistics {
public:
    void add(const Invocation& call, const Outcome& outcome);
    void report(Status& status) const;

private:
    std::array<std::uint64_t, static_cast<std::size_t>(Ending::last) + 1> endings_{};
    std::map<std::string_view, FunctionCounts> functions_;
    std::vector<Duration> latest_;
    std::size_t timed_ = 0;
};

} // namespace sluarun
