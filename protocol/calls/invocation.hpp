// A function to call and what to call it with.
#pragma once

#include "protocol/base/value.hpp"
#include "protocol/calls/contract.hpp"
#include "protocol/calls/lease.hpp"
#include "protocol/slurm/job_record.hpp"

namespace sluarun {

/// An empty table that answers lookups by name, as Slurm's `step` does.
struct Lookup {
    Dictionary fields;
};

/// A Value arrives as plain Lua data, a JobRecord as Slurm's `job` proxy.
using Argument = std::variant<Value, JobRecord, Lookup>;

struct Invocation {
    ScriptKind kind = ScriptKind::none; // A supervisor refuses that.

    /// With no name, only the top level runs, and the outcome's value is a dictionary from each
    /// global function that it defined to the line of its definition.
    std::string function;
    std::vector<Argument> arguments;
    std::uint32_t attempt = 1;
    std::optional<Leases> leases; // Unset for a function that can have none.
    Value trouble;                // What a drill has the harness do to this call.
};

/// A variable without a value is to be unset.
using Environment = std::vector<std::pair<std::string, std::optional<std::string>>>;

/// Lua code that a dry run puts into each child before the script: see runner/lua/harness.hpp.
struct Harness {
    std::string code; // Source or bytecode.
    Value configuration;
};

/// What holds for every call of one host.
struct HostContext {
    bool dry_run = false;
    std::string cluster; // slurm.CLUSTER_NAME; if empty, the job's cluster serves.
    std::optional<Harness> harness;
};

} // namespace sluarun
