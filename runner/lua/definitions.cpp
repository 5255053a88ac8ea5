#include "runner/lua/definitions.hpp"

#include "runner/lua/failure.hpp"
#include "runner/lua/from_lua.hpp"
#include "runner/lua/protect.hpp"

#include <algorithm>

namespace sluarun::lua {
namespace {

constexpr const char* builtins_key = "sluarun.builtins";

lua_Debug describe_function(lua_State* state, int index) {
    lua_Debug function;
    lua_pushvalue(state, index);
    lua_getinfo(state, ">S", &function);
    return function;
}

void push_copy_of_globals(lua_State* state) {
    lua_newtable(state);
    lua_pushglobaltable(state);
    for (lua_pushnil(state); lua_next(state, -2); lua_rawset(state, -5)) {
        lua_pushvalue(state, -2);
        lua_insert(state, -2);
    }
    lua_pop(state, 1);
}

// These two look at the name and the value that lua_next has pushed.

bool is_definition(lua_State* state, int builtins) {
    const auto name = read_string(state, -2);
    if (!name || name->contains('\0'))
        return false;
    lua_getfield(state, builtins, lua_tostring(state, -2));
    const bool is_builtin = lua_rawequal(state, -1, -2);
    lua_pop(state, 1);
    return !is_builtin && is_callable(state);
}

int line_of_definition(lua_State* state, std::string_view source) {
    if (!lua_isfunction(state, -1))
        return 0;
    const lua_Debug function = describe_function(state, -1);
    return function.source == source ? std::max(function.linedefined, 0) : 0;
}

void push_definitions(lua_State* state, std::string_view source) {
    enum Slot { definitions = 1, builtins, globals };
    lua_newtable(state);
    lua_getfield(state, LUA_REGISTRYINDEX, builtins_key);
    // Looking at a value can run a finalizer, and a global that it added would derail lua_next.
    push_copy_of_globals(state);
    for (lua_pushnil(state); lua_next(state, globals); lua_pop(state, 1))
        if (is_definition(state, builtins)) {
            lua_pushinteger(state, line_of_definition(state, source));
            lua_setfield(state, definitions, lua_tostring(state, -3));
        }
    lua_settop(state, definitions);
}

} // namespace

void remember_builtins(lua_State* state) {
    push_copy_of_globals(state);
    lua_setfield(state, LUA_REGISTRYINDEX, builtins_key);
}

bool is_callable(lua_State* state) {
    if (luaL_getmetafield(state, -1, "__call") == LUA_TNIL)
        return lua_isfunction(state, -1);
    lua_pop(state, 1);
    return true;
}

Outcome list_definitions(lua_State* state, int script) {
    const std::string_view source = describe_function(state, script).source;
    if (!protect(state, [=] { push_definitions(state, source); }))
        return take_failure(state, Ending::load_failed);
    auto definitions = read_value(state, -1, "_G", outcome_limits);
    lua_pop(state, 1);
    if (!definitions)
        return Outcome::of(Ending::load_failed, definitions.error().message);
    return {.ending = Ending::returned,
            .value = definitions->as<Dictionary>() ? std::move(*definitions) : Dictionary()};
}

std::vector<std::string> defined_functions(lua_State* state, ScriptKind kind) {
    const int top = lua_gettop(state);
    const auto functions = contract_of(kind).functions;
    const bool looked = protect(state, [=] {
        lua_pushglobaltable(state);
        luaL_checkstack(state, static_cast<int>(functions.size()) + 2, nullptr);
        for (const ScriptFunction& function : functions) {
            lua_pushlstring(state, function.name.data(), function.name.size());
            lua_rawget(state, 1);
            lua_pushboolean(state, is_callable(state));
            lua_remove(state, -2);
        }
    });
    std::vector<std::string> defined;
    for (int index = top + 2; const ScriptFunction& function : functions)
        if (looked && lua_toboolean(state, index++) &&
            function.role != ScriptFunction::Role::extension)
            defined.emplace_back(function.name);
    lua_settop(state, top);
    return defined;
}

} // namespace sluarun::lua
