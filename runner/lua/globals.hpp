// What a script finds beyond Lua's standard libraries. Everything here may raise.
#pragma once

#include <lua.hpp>

namespace sluarun::lua {

void push_slurm_table(lua_State* state);
void push_sluarun_table(lua_State* state);

// The parts of the `slurm` table, which is on top of the stack.
void add_logging(lua_State* state); // Also replaces `print`.
void add_documents(lua_State* state);
void add_slurm_constants(lua_State* state);

/// Makes os.exit report its status before the process ends.
void replace_os_exit(lua_State* state);

} // namespace sluarun::lua
