#include "runner/lua/harness.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/pattern.hpp"
#include "protocol/base/text.hpp"
#include "protocol/slurm/job_fields.hpp"
#include "runner/lua/from_lua.hpp"
#include "runner/lua/machine.hpp"
#include "runner/lua/protect.hpp"
#include "runner/lua/to_lua.hpp"
#include "runner/lua/tools.hpp"

#include <unistd.h>

#include <csignal>
#include <thread>

namespace sluarun::lua {
namespace {

constexpr const char* hooks_key = "sluarun.harness";

// The first is the original's own, where the original will look for it.
enum Upvalue { inherited = 1, original, spy };

/// Runs the original in this very frame, so that its errors and tracebacks stay as they were.
int intercepted(lua_State* state) {
    const int count = lua_gettop(state);
    luaL_checkstack(state, count + 1, "too many arguments");
    lua_pushvalue(state, lua_upvalueindex(spy));
    for (int index = 1; index <= count; ++index)
        lua_pushvalue(state, index);
    lua_call(state, count, LUA_MULTRET);
    luaL_checkstack(state, LUA_MINSTACK, "too many results");

    const int decision = count + 1;
    if (lua_isboolean(state, decision))
        return lua_toboolean(state, decision)
                   ? lua_gettop(state) - decision
                   : luaL_error(state, "%s", lua_tostring(state, decision + 1));
    if (lua_type(state, decision) == LUA_TSTRING)
        lua_copy(state, decision, 1);
    lua_settop(state, count);
    return lua_tocfunction(state, lua_upvalueindex(original))(state);
}

int intercept(lua_State* state) {
    luaL_argexpected(state, lua_iscfunction(state, 1), 1, "C function");
    lua_settop(state, 2);
    if (!lua_getupvalue(state, 1, inherited))
        lua_pushnil(state);
    lua_insert(state, 1);
    lua_pushcclosure(state, intercepted, spy);
    return 1;
}

Result<Value> report(lua_State* state) {
    constexpr ReadLimits limits{.bytes = mebibyte, .bytes_per_entry = 16};
    const auto observation = read_value(state, 1, "observation", limits);
    if (observation)
        Machine::of(state).process()->observe(to_json(*observation));
    return Value();
}

Result<Value> matches(lua_State* state) {
    return matches_pattern(read_string(state, 1).value_or(""), read_text(state, 2).value_or(""));
}

int is_job_field(lua_State* state) {
    lua_pushboolean(state, find_job_field(luaL_checkstring(state, 1)) != nullptr);
    return 1;
}

void on_return(lua_State* state, lua_Debug*) {
    // A coroutine inherits the hook.
    if (lua_Debug caller; !lua_getstack(state, 1, &caller) && state == Machine::of(state).state())
        tell_harness(state, "returning");
}

int sleep(lua_State* state) {
    std::this_thread::sleep_for(std::chrono::milliseconds(luaL_checkinteger(state, 1)));
    return 0;
}

int hang(lua_State*) {
    while (true)
        ::pause();
}

int die(lua_State*) {
    return std::raise(SIGKILL);
}

void install(lua_State* state, const Harness& harness) {
    constexpr luaL_Reg tools[] = {{"intercept", intercept},
                                  {"report", native<report>},
                                  {"matches", native<matches>},
                                  {"is_job_field", is_job_field},
                                  {"check_exec", native<check_exec>},
                                  {"check_http", native<check_http>},
                                  {"sleep", sleep},
                                  {"hang", hang},
                                  {"die", die},
                                  {}};
    if (luaL_loadbuffer(state, harness.code.data(), harness.code.size(), "=harness") != LUA_OK)
        lua_error(state);
    lua_newtable(state);
    luaL_setfuncs(state, tools, 0);
    push_value(state, harness.configuration);
    lua_call(state, 2, 1);
    lua_pushvalue(state, -1);
    lua_setfield(state, LUA_REGISTRYINDEX, hooks_key);
}

} // namespace

void begin_harness(lua_State* state, const Harness& harness, const Invocation& invocation) {
    if (lua_getfield(state, LUA_REGISTRYINDEX, hooks_key) == LUA_TNIL) {
        lua_pop(state, 1);
        install(state, harness);
    }
    lua_getfield(state, -1, "begin");
    push_text(state, invocation.function);
    push_value(state, invocation.trouble);
    lua_call(state, 2, 0);
    lua_pop(state, 1);
}

void watch_return(lua_State* state, bool on) {
    if (lua_gethook(state) == (on ? nullptr : on_return))
        lua_sethook(state, on ? on_return : nullptr, LUA_MASKRET, 0);
}

void tell_harness(lua_State* state, const char* hook, int first, int count) {
    const int top = lua_gettop(state);
    const auto push_hook = [=] {
        lua_getfield(state, LUA_REGISTRYINDEX, hooks_key);
        lua_getfield(state, -1, hook);
    };
    if (lua_checkstack(state, count + 2) && protect(state, push_hook)) {
        for (int index = first; index < first + count; ++index)
            lua_pushvalue(state, index);
        if (lua_pcall(state, count, 0, 0) == LUA_ERRRUN)
            Machine::of(state).log(LogLevel::error,
                                   formatted("the search for mistakes was cut short: {}",
                                             read_string(state, -1).value_or("")));
    }
    lua_settop(state, top);
}

} // namespace sluarun::lua
