// Values as Lua data. Everything here may raise.
#pragma once

#include "protocol/base/value.hpp"

#include <lua.hpp>

namespace sluarun::lua {

/// A null becomes nil; lists and dictionaries become new, plain tables.
void push_value(lua_State* state, const Value& value);
void push_dictionary(lua_State* state, const Dictionary& dictionary);

inline void push_text(lua_State* state, std::string_view text) {
    lua_pushlstring(state, text.data(), text.size());
}

} // namespace sluarun::lua
