// What sets one kind of script apart inside Lua.
#pragma once

#include "protocol/calls/invocation.hpp"
#include "protocol/calls/outcome.hpp"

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

struct KindHooks {
    /// Changes the `slurm` table, on top of the stack, before the top level runs. May raise.
    void (*adjust_slurm_table)(lua_State* state) = [](lua_State*) {};

    /// Completes an outcome of any ending, whose `code` and `truthy` are set. Never raises.
    void (*read_results)(const FinishedCall& call, Outcome& outcome) = [](const auto&, auto&) {};
};

/// Defined in kinds.cpp.
const KindHooks& hooks_of(ScriptKind kind);

} // namespace sluarun::lua
