// Keeps the counts that `status` gives, so that it need not look at each run.
#pragma once

#include "protocol/messages/status.hpp"

#include <map>
#include <set>

namespace sluarun {

class RunTally {
public:
    /// As which a run is counted. An empty state stands for not at all.
    struct Tallied {
        std::string_view state;
        std::optional<std::int64_t> failed_since;
    };

    void replace(Tallied& counted, const Tallied& now);

    /// `cause` is empty if it succeeded.
    void setup_ended(const std::string& cause);

    RunCounts counts() const;

private:
    std::map<std::string_view, std::uint64_t> by_state_;
    std::multiset<std::int64_t> failures_;
    std::uint32_t setups_failed_in_a_row_ = 0;
    std::string last_setup_failure_;
};

} // namespace sluarun
