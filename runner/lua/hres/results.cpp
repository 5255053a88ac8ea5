// Reads the results of an HRES script's functions. protocol/kinds/hres/contract.hpp judges them.
#include "protocol/base/text.hpp"
#include "protocol/kinds/hres/contract.hpp"
#include "runner/lua/from_lua.hpp"
#include "runner/lua/kind.hpp"
#include "runner/lua/protect.hpp"
#include "runner/lua/to_lua.hpp"

namespace sluarun::lua {
namespace {

using hres::LayerWish;

bool is_global(lua_State* state, std::string_view name) {
    const bool looked_up = protect(state, [&] {
        lua_pushglobaltable(state);
        push_text(state, name);
        lua_rawget(state, -2);
        lua_remove(state, -2);
    });
    const bool found = looked_up && !lua_isnil(state, -1);
    lua_pop(state, 1);
    return found;
}

void read_prerun(const FinishedCall& call, Outcome& outcome) {
    const int second = call.results + 1;
    if (read_string(call.state, second).value_or("").size() > hres::max_payload_bytes) {
        outcome.message = formatted("the payload is over the limit of {} MiB",
                                    hres::max_payload_bytes / mebibyte);
        outcome.value = Dictionary{{hres::prerun_key::payload_refused, true}};
        return;
    }
    outcome.value = Dictionary{
        {hres::prerun_key::payload, read_text(call.state, second).value_or("")},
        {hres::prerun_key::has_async, is_global(call.state, hres::function::async_prerun)}};
}

/// Of the table on top of the stack. It is walked, since a lookup by name may raise.
LayerWish read_wish(lua_State* state) {
    LayerWish wish = LayerWish::enabled;
    for (lua_pushnil(state); lua_next(state, -2); lua_pop(state, 1)) {
        const auto flag = lua_toboolean(state, -1) ? read_string(state, -2) : std::nullopt;
        if (flag == "down")
            wish = LayerWish::down;
        else if (flag == "disable_layer")
            wish = std::max(wish, LayerWish::disabled);
    }
    return wish;
}

/// By position, with holes where the script removed a layer.
std::string read_wishes(lua_State* state, int layers) {
    std::string wishes;
    for (lua_pushnil(state); lua_next(state, layers); lua_pop(state, 1)) {
        const auto position =
            static_cast<std::size_t>(lua_isinteger(state, -2) ? lua_tointeger(state, -2) : 0);
        if (position == 0 || position > hres::max_layers || !lua_istable(state, -1))
            continue;
        wishes.resize(std::max(wishes.size(), position), static_cast<char>(LayerWish::none));
        wishes[position - 1] = static_cast<char>(read_wish(state));
    }
    return wishes;
}

void read_hres_results(const FinishedCall& call, Outcome& outcome) {
    const bool succeeded = outcome.ending == Ending::returned && outcome.code.value_or(0) == 0;
    const bool is_prerun =
        call.function == hres::function::prerun || call.function == hres::function::async_prerun;
    const int layers = call.arguments + 1;
    if (is_prerun && succeeded)
        read_prerun(call, outcome);
    else if (call.function == hres::function::maintenance && call.arguments != 0 &&
             lua_istable(call.state, layers))
        outcome.value = read_wishes(call.state, layers);
}

/// Slurm gives it to switch.lua alone.
void remove_eagain(lua_State* state) {
    lua_pushnil(state);
    lua_setfield(state, -2, "EAGAIN");
}

} // namespace

extern const KindHooks hres_hooks{remove_eagain, read_hres_results};

} // namespace sluarun::lua
