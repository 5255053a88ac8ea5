// What sets one kind of script apart inside Lua. A new kind is one more row in kind.cpp.
#pragma once

#include "protocol/invocation.hpp"
#include "protocol/outcome.hpp"

#include <lua.hpp>

namespace sluarun::lua {

/// What a call left on the stack.
struct FinishedCall {
    lua_State* state;
    std::string_view function;
    int arguments = 0; // Index of the first, as the script left it; 0 if the function did not run.
    int results = 0;   // Index of the first of `results_kept`; 0 unless it returned.
};

inline constexpr int results_kept = 2;

struct Kind {
    /// Changes the `slurm` table, on top of the stack, before the top level runs. May raise.
    void (*adjust_slurm_table)(lua_State* state);

    /// Completes an outcome of any ending, whose `code` and `truthy` are set. Never raises.
    void (*read_results)(const FinishedCall& call, Outcome& outcome);
};

const Kind& kind_of(ScriptKind kind);

extern const Kind switch_kind;
extern const Kind hres_kind;

} // namespace sluarun::lua
