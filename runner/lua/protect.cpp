#include "runner/lua/protect.hpp"

#include "runner/lua/to_lua.hpp"

namespace sluarun::lua {
namespace {

enum class Pushed { value, reason, complaint, lua_error };

Result<Value> without_exceptions(lua_State* state, Native function) {
    try {
        return function(state);
    } catch (const std::exception& error) {
        return Error{error.what()};
    }
}

// NOLINTNEXTLINE(bugprone-exception-escape): an abort is better than unwinding through Lua.
Pushed push_result(lua_State* state, Native function) noexcept {
    const Result<Value> result = without_exceptions(state, function);
    const auto push = [&] {
        if (result)
            push_value(state, *result);
        else
            push_text(state, result.error().message);
    };
    if (!protect(state, push))
        return Pushed::lua_error;
    if (result)
        return Pushed::value;
    return result.error().retryable ? Pushed::reason : Pushed::complaint;
}

} // namespace

int call_native(lua_State* state, Native function) {
    const Pushed pushed = push_result(state, function);
    if (pushed == Pushed::reason) {
        lua_pushnil(state);
        lua_insert(state, -2);
        return 2;
    }
    if (pushed == Pushed::complaint)
        return luaL_error(state, "%s", lua_tostring(state, -1));
    return pushed == Pushed::value ? 1 : lua_error(state);
}

} // namespace sluarun::lua
