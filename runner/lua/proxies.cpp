#include "runner/lua/proxies.hpp"

#include "protocol/overloaded.hpp"
#include "runner/lua/to_lua.hpp"

namespace sluarun::lua {
namespace {

constexpr int snapshot = lua_upvalueindex(1);

void push_unset(lua_State* state, const JobField& field) {
    if (!field.unset)
        lua_pushnil(state);
    else if (field.type == FieldType::number)
        lua_pushnumber(state, static_cast<double>(*field.unset));
    else
        lua_pushinteger(state, *field.unset);
}

void push_copy_of_list(lua_State* state) {
    lua_newtable(state);
    for (lua_Integer index = 1; lua_rawgeti(state, -2, index) != LUA_TNIL; ++index)
        lua_rawseti(state, -2, index);
    lua_pop(state, 1);
}

// A job's snapshot is indexed by the fields' numbers, so that their names need not be interned.
int index_job(lua_State* state) {
    const JobField* field = find_job_field(luaL_checkstring(state, 2));
    if (!field)
        return 0;
    const int type = lua_rawgeti(state, snapshot, FieldId(*field).index() + 1);
    if (type == LUA_TNIL)
        push_unset(state, *field);
    else if (type == LUA_TTABLE)
        push_copy_of_list(state);
    return 1;
}

int index_lookup(lua_State* state) {
    lua_getfield(state, snapshot, luaL_checkstring(state, 2));
    return 1;
}

/// Replaces the snapshot on top of the stack with its proxy.
void wrap(lua_State* state, lua_CFunction index) {
    lua_pushcclosure(state, index, 1);
    lua_newtable(state);
    lua_createtable(state, 0, 1);
    lua_rotate(state, -3, -1);
    lua_setfield(state, -2, "__index");
    lua_setmetatable(state, -2);
}

void push_job(lua_State* state, const JobRecord& job) {
    lua_createtable(state, job_fields.size(), 0);
    for (const auto& [id, value] : job.entries()) {
        push_value(state, value);
        lua_rawseti(state, -2, id.index() + 1);
    }
    wrap(state, index_job);
}

void push_lookup(lua_State* state, const Lookup& lookup) {
    push_dictionary(state, lookup.fields);
    wrap(state, index_lookup);
}

} // namespace

void push_argument(lua_State* state, const Argument& argument) {
    luaL_checkstack(state, 4, "too many arguments");
    std::visit(Overloaded{
                   [=](const Value& value) { push_value(state, value); },
                   [=](const JobRecord& job) { push_job(state, job); },
                   [=](const Lookup& lookup) { push_lookup(state, lookup); },
               },
               argument);
}

} // namespace sluarun::lua
