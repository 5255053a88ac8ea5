// The functions of the `sluarun` table that reach beyond the Lua state. Each is a Native.
#pragma once

#include "runner/lua/protect.hpp"

namespace sluarun::lua {

Result<Value> lease(lua_State* state);
Result<Value> leased(lua_State* state);
Result<Value> exec(lua_State* state);
Result<Value> http(lua_State* state);

// For a harness: these only read the arguments, and give what a trace may show of them.
Result<Value> check_exec(lua_State* state); // The list of words.
Result<Value> check_http(lua_State* state); // The method, the url and the body.

} // namespace sluarun::lua
