// Turns a Lua error into a message that says where it happened.
#pragma once

#include "protocol/base/limits.hpp"
#include "protocol/calls/outcome.hpp"

#include <lua.hpp>

namespace sluarun::lua {

inline constexpr std::size_t max_error_bytes = 64 * kibibyte;

/// A message handler: "file:line: text", then a traceback.
int add_traceback(lua_State* state);

/// Pops the error that a protected call left.
Outcome take_failure(lua_State* state, Ending ending);

} // namespace sluarun::lua
