#include "protocol/calls/outcome.hpp"
#include "protocol/slurm/hostlist.hpp"
#include "runner/lua/from_lua.hpp"
#include "runner/lua/globals.hpp"
#include "runner/lua/machine.hpp"
#include "runner/lua/options.hpp"
#include "runner/lua/tools.hpp"

#include <ranges>

namespace sluarun::lua {
namespace {

Result<Value> hostlist(lua_State* state) {
    const auto expression = read_string(state, 1);
    if (!expression)
        return wrong_type(state, 1, "hostlist", "string");
    auto hosts = expand_hostlist(*expression);
    if (!hosts)
        return hosts.error();
    return List(std::from_range, std::views::as_rvalue(*hosts));
}

Result<Value> scratch(lua_State* state) {
    const auto folder = Machine::of(state).process()->scratch();
    if (!folder)
        return folder.error();
    return folder->native();
}

} // namespace

void push_sluarun_table(lua_State* state) {
    constexpr luaL_Reg functions[] = {{"hostlist", native<hostlist>},
                                      {"lease", native<lease>},
                                      {"leased", native<leased>},
                                      {"exec", native<exec>},
                                      {"http", native<http>},
                                      {"scratch", native<scratch>},
                                      {}};
    lua_newtable(state);
    luaL_setfuncs(state, functions, 0);
    lua_pushinteger(state, later_code);
    lua_setfield(state, -2, "LATER");
}

} // namespace sluarun::lua
