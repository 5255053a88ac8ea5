#include "protocol/base/text.hpp"
#include "runner/lua/globals.hpp"
#include "runner/lua/machine.hpp"

#include <cstdio>

namespace sluarun::lua {
namespace {

[[noreturn]] void leave(Machine& machine, lua_Integer status, const char* place,
                        bool closes_state) noexcept {
    Outcome outcome = Outcome::of(Ending::exited, formatted("{}called os.exit({})", place, status));
    outcome.code = static_cast<std::uint8_t>(status);
    machine.process()->end_if_fork(outcome);
    // The status must not pass for that of a function which has not begun.
    if (machine.is_loading) {
        outcome.code.reset();
        outcome.message += " while loading";
    }
    if (!machine.outcome)
        machine.outcome = std::move(outcome);
    if (closes_state)
        machine.run_finalizers();
    std::fflush(nullptr);
    machine.process()->exit(std::move(*machine.outcome));
    std::abort();
}

int os_exit(lua_State* state) {
    const lua_Integer status =
        lua_isboolean(state, 1) ? !lua_toboolean(state, 1) : luaL_optinteger(state, 1, 0);
    const bool closes_state = lua_toboolean(state, 2);
    Machine& machine = Machine::of(state);
    if (!machine.process())
        return luaL_error(state, "there is no call to end");
    luaL_where(state, 1);
    leave(machine, status, lua_tostring(state, -1), closes_state);
}

} // namespace

void replace_os_exit(lua_State* state) {
    lua_getglobal(state, "os");
    lua_pushcfunction(state, os_exit);
    lua_setfield(state, -2, "exit");
    lua_pop(state, 1);
}

} // namespace sluarun::lua
