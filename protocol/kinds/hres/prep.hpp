// A prep is one job's share of one hierarchical resource (HRES). The packed list of a job's preps
// is what the host keeps with the job and sends to its nodes, in the format of Slurm 26.11.
#pragma once

#include "protocol/base/result.hpp"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace sluarun::hres {

// The format tells an absent string or list from an empty one, hence all the optionals.

struct Pair {
    std::string name;
    std::optional<std::string> value;

    bool operator==(const Pair&) const = default;
};
using Pairs = std::vector<Pair>;

/// What a job takes from one layer.
struct Charge {
    std::uint32_t count = 0;
    std::optional<std::string> layer;
    std::optional<std::string> nodes; // Those of the job's that are under the layer.

    bool operator==(const Charge&) const = default;
};

struct Prep {
    std::string name; // The resource's.
    std::optional<std::vector<Charge>> layers;
    std::optional<Pairs> plugin_args;

    // The pre-run fills these in.
    std::optional<Pairs> config;
    std::string payload; // Any bytes; empty is none.
    std::uint32_t plugin_id = 0;
    bool async_running = false;

    bool operator==(const Prep&) const = default;
};

using PrepList = std::optional<std::vector<Prep>>;

std::string pack_preps(const PrepList& preps);
Result<PrepList> unpack_preps(std::string_view bytes);

} // namespace sluarun::hres
