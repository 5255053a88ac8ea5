// Finds the global functions that a script defined.
#pragma once

#include "protocol/calls/contract.hpp"
#include "protocol/calls/outcome.hpp"

#include <lua.hpp>

namespace sluarun::lua {

/// Notes the globals that are there before any script. May raise.
void remember_builtins(lua_State* state);

/// Whether the value on top of the stack can be called. May raise.
bool is_callable(lua_State* state);

/// Its value is a dictionary from each name to the line of its definition, or 0 if that is not in
/// the chunk at the index `script`.
Outcome list_definitions(lua_State* state, int script);

/// Which of the kind's functions are defined now. Runs no script code.
std::vector<std::string> defined_functions(lua_State* state, ScriptKind kind);

} // namespace sluarun::lua
