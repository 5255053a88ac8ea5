// Lets a dry run's harness watch a script from inside its state. Production has no harness.
//
// The harness is a chunk that gets a table of tools and its configuration, and returns a table of
// hooks. runner/cli/harness/main.lua declares both.
#pragma once

#include "protocol/calls/invocation.hpp"

#include <lua.hpp>

namespace sluarun::lua {

/// Runs the chunk unless it has run, and then its hook `begin`. May raise.
void begin_harness(lua_State* state, const Harness& harness, const Invocation& invocation);

/// While on, the hook `returning` is called as the outermost function returns. A script's own debug
/// hook comes first. Never raises.
void watch_return(lua_State* state, bool on);

/// Calls a hook with `count` values of the stack from `first` on. Never raises.
void tell_harness(lua_State* state, const char* hook, int first = 0, int count = 0);

} // namespace sluarun::lua
