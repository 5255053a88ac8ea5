#include "protocol/base/text.hpp"
#include "protocol/calls/outcome.hpp"
#include "protocol/slurm/hostlist.hpp"
#include "runner/lua/from_lua.hpp"
#include "runner/lua/globals.hpp"
#include "runner/lua/protect.hpp"

#include <ranges>

namespace sluarun::lua {
namespace {

Result<Value> hostlist(lua_State* state) {
    const auto expression = read_string(state, 1);
    if (!expression)
        return Error{formatted("bad argument #1 to 'hostlist' (string expected, got {})",
                               luaL_typename(state, 1))};
    auto hosts = expand_hostlist(*expression);
    if (!hosts)
        return hosts.error();
    return List(std::from_range, std::views::as_rvalue(*hosts));
}

} // namespace

void push_sluarun_table(lua_State* state) {
    lua_newtable(state);
    lua_pushcfunction(state, native<hostlist>);
    lua_setfield(state, -2, "hostlist");
    lua_pushinteger(state, later_code);
    lua_setfield(state, -2, "LATER");
}

} // namespace sluarun::lua
