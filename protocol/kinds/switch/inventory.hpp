// What the script's sluarun_inventory() says is on the fabric.
#pragma once

#include "protocol/calls/outcome.hpp"
#include "protocol/kinds/switch/reconcile.hpp"
#include "protocol/kinds/switch/start_response.hpp"

namespace sluarun {

struct Inventory {
    struct Entry {
        Sluid sluid = Sluid::none; // None makes it foreign.
        std::uint32_t job_id = 0;
        std::string nodes;
        Jobinfo jobinfo;
    };

    std::vector<Entry> entries;
    std::vector<BadNode> bad_nodes;
};

/// Empty if the script has no such function. Fails if the call did, or if its result is malformed.
Result<Inventory> read_inventory(const Outcome& outcome);

} // namespace sluarun
