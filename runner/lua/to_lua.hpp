// Values as Lua data. Everything here may raise.
#pragma once

#include "protocol/value.hpp"

#include <lua.hpp>

#include <span>

namespace sluarun::lua {

/// A null becomes nil; lists and dictionaries become new, plain tables.
void push_value(lua_State* state, const Value& value);
void push_dictionary(lua_State* state, const Dictionary& dictionary);

inline void push_text(lua_State* state, std::string_view text) {
    lua_pushlstring(state, text.data(), text.size());
}

/// Slurm gives scripts all its constants as floats.
struct Constant {
    const char* name;
    double value;
};

/// Adds them to the table on top of the stack.
void set_constants(lua_State* state, std::span<const Constant> constants);

} // namespace sluarun::lua
