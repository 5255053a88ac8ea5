#include "runner/lua/to_lua.hpp"

#include "protocol/base/overloaded.hpp"

namespace sluarun::lua {
namespace {

constexpr int slots_per_level = 3; // A table, a key and a value.

void push_list(lua_State* state, const List& list) {
    luaL_checkstack(state, slots_per_level, nullptr);
    lua_createtable(state, static_cast<int>(list.size()), 0);
    lua_Integer index = 0;
    for (const Value& element : list) {
        push_value(state, element);
        lua_rawseti(state, -2, ++index);
    }
}

} // namespace

void push_dictionary(lua_State* state, const Dictionary& dictionary) {
    luaL_checkstack(state, slots_per_level, nullptr);
    lua_createtable(state, 0, static_cast<int>(dictionary.size()));
    for (const auto& [key, value] : dictionary) {
        push_text(state, key);
        push_value(state, value);
        lua_rawset(state, -3);
    }
}

void push_value(lua_State* state, const Value& value) {
    std::visit(Overloaded{
                   [=](std::monostate) { lua_pushnil(state); },
                   [=](bool flag) { lua_pushboolean(state, flag); },
                   [=](std::int64_t integer) { lua_pushinteger(state, integer); },
                   [=](double number) { lua_pushnumber(state, number); },
                   [=](const std::string& text) { push_text(state, text); },
                   [=](const List& list) { push_list(state, list); },
                   [=](const Dictionary& dictionary) { push_dictionary(state, dictionary); },
               },
               value.data());
}

} // namespace sluarun::lua
