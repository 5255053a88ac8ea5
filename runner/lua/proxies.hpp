// A function's arguments. As in Slurm, `job` and `step` are empty tables that answer lookups.
#pragma once

#include "protocol/calls/invocation.hpp"

#include <lua.hpp>

namespace sluarun::lua {

/// May raise. What it pushes holds a copy of the data, since a script can keep it past the call.
void push_argument(lua_State* state, const Argument& argument);

} // namespace sluarun::lua
