// The border between Lua, whose errors are longjmps, and C++, whose objects have destructors.
//
// Every function in this folder is on one side of it. One that "may raise" has no local object
// with a destructor and throws nothing. Any other uses only those Lua calls that cannot raise,
// which rules out all that allocate, and reaches the rest through `protect`.
#pragma once

#include "protocol/base/result.hpp"
#include "protocol/base/value.hpp"

#include <lua.hpp>

namespace sluarun::lua {

/// Runs `body`, which may raise, on an empty stack, and leaves what it pushed. If it raises, leaves
/// the error and returns false.
template <typename Body>
bool protect(lua_State* state, Body body) {
    lua_pushcfunction(state, [](lua_State* inner) {
        Body& run = *static_cast<Body*>(lua_touserdata(inner, 1));
        lua_pop(inner, 1);
        run();
        return lua_gettop(inner);
    });
    lua_pushlightuserdata(state, &body);
    return lua_pcall(state, 1, LUA_MULTRET, 0) == LUA_OK;
}

/// Computes a result from the arguments on the stack, and never raises.
using Native = Result<Value> (*)(lua_State* state);

int call_native(lua_State* state, Native function);

/// `Function` as scripts call it: its value is returned and its error raised. An error that is
/// `retryable` is no mistake of the script's, and is returned after a nil.
template <Native Function>
int native(lua_State* state) {
    return call_native(state, Function);
}

} // namespace sluarun::lua
