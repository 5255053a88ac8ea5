// slurm.log, slurm.error, slurm.user_msg, their formatting wrappers, and print.
#include "runner/lua/from_lua.hpp"
#include "runner/lua/globals.hpp"
#include "runner/lua/machine.hpp"

#include <algorithm>
#include <array>

namespace sluarun::lua {
namespace {

const char* last_argument(lua_State* state) {
    const char* text = lua_gettop(state) > 0 ? lua_tostring(state, -1) : nullptr;
    return text ? text : "(null)";
}

int log_at_level(lua_State* state) {
    constexpr std::array levels{LogLevel::info,   LogLevel::verbose, LogLevel::debug,
                                LogLevel::debug2, LogLevel::debug3,  LogLevel::debug4};
    const int level = lua_gettop(state) > 1 ? read_code(state, -2).value_or(0) : 0;
    if (level >= 0)
        Machine::of(state).log(levels[std::min<std::size_t>(level, levels.size() - 1)],
                               last_argument(state));
    return 0;
}

int log_error(lua_State* state) {
    Machine::of(state).log(LogLevel::error, last_argument(state));
    return 0;
}

int log_user_message(lua_State* state) {
    const char* text = last_argument(state);
    const Machine& machine = Machine::of(state);
    machine.log(LogLevel::info, lua_pushfstring(state, "user message: %s", text));
    if (Process* process = machine.process())
        process->tell_user(text);
    return 0;
}

struct Wrapper {
    const char* name;
    const char* sink; // Looked up in `slurm` at each call, so that a script can replace it.
    std::optional<int> level;
};

constexpr Wrapper info_wrapper{"log_info", "log", 0};
constexpr std::array<Wrapper, 8> wrappers{{
    info_wrapper,
    {"log_verbose", "log", 1},
    {"log_debug", "log", 2},
    {"log_debug2", "log", 3},
    {"log_debug3", "log", 4},
    {"log_debug4", "log", 5},
    {"log_error", "error", std::nullopt},
    {"log_user", "user_msg", std::nullopt},
}};

void push_member(lua_State* state, const char* global, const char* name) {
    lua_getglobal(state, global);
    lua_getfield(state, -1, name);
    lua_remove(state, -2);
}

/// Passes on the text on top of the stack.
int call_sink(lua_State* state, const Wrapper& wrapper) {
    const int text = lua_gettop(state);
    push_member(state, "slurm", wrapper.sink);
    if (wrapper.level)
        lua_pushinteger(state, *wrapper.level);
    lua_pushvalue(state, text);
    lua_call(state, wrapper.level ? 2 : 1, 0);
    return 0;
}

// Slurm passes the arguments through a table, which loses those after a nil if the last is nil.
// A script that fails there for this reason must fail here too.
void drop_arguments_as_slurm_does(lua_State* state) {
    const int count = lua_gettop(state);
    if (count == 0 || !lua_isnil(state, count))
        return;
    lua_createtable(state, count, 0);
    for (int index = 1; index <= count; ++index) {
        lua_pushvalue(state, index);
        lua_rawseti(state, -2, index);
    }
    lua_settop(state, static_cast<int>(lua_rawlen(state, -1)));
}

int log_formatted(lua_State* state) {
    drop_arguments_as_slurm_does(state);
    push_member(state, "string", "format");
    lua_insert(state, 1);
    lua_call(state, lua_gettop(state) - 1, 1);
    return call_sink(state, wrappers[lua_tointeger(state, lua_upvalueindex(1))]);
}

int print(lua_State* state) {
    const int count = lua_gettop(state);
    luaL_Buffer line;
    luaL_buffinit(state, &line);
    for (int index = 1; index <= count; ++index) {
        if (index > 1)
            luaL_addstring(&line, "\t");
        luaL_tolstring(state, index, nullptr);
        luaL_addvalue(&line);
    }
    luaL_pushresult(&line);
    return call_sink(state, info_wrapper);
}

} // namespace

void add_logging(lua_State* state) {
    constexpr luaL_Reg sinks[] = {
        {"log", log_at_level}, {"error", log_error}, {"user_msg", log_user_message}, {}};
    luaL_setfuncs(state, sinks, 0);
    for (const Wrapper& wrapper : wrappers) {
        lua_pushinteger(state, &wrapper - wrappers.data());
        lua_pushcclosure(state, log_formatted, 1);
        lua_setfield(state, -2, wrapper.name);
    }
    lua_register(state, "print", print);
}

} // namespace sluarun::lua
