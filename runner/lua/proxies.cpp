#include "runner/lua/proxies.hpp"

#include "protocol/base/overloaded.hpp"
#include "runner/lua/to_lua.hpp"

namespace sluarun::lua {
namespace {

constexpr int snapshot = lua_upvalueindex(1);

void push_list(lua_State* state, JobView::TextList texts) {
    lua_newtable(state);
    for (lua_Integer index = 1; const auto text = texts.next(); ++index) {
        push_text(state, *text);
        lua_rawseti(state, -2, index);
    }
}

// A job's snapshot is its record's bytes, so that only the fields that are read cost anything.
int index_job(lua_State* state) {
    const JobField* field = find_job_field(luaL_checkstring(state, 2));
    if (!field)
        return 0;
    const JobView job({lua_tostring(state, snapshot), lua_rawlen(state, snapshot)});
    std::visit(Overloaded{
                   [=](std::monostate) { lua_pushnil(state); },
                   [=](std::int64_t integer) { lua_pushinteger(state, integer); },
                   [=](double number) { lua_pushnumber(state, number); },
                   [=](std::string_view text) { push_text(state, text); },
                   [=](JobView::TextList texts) { push_list(state, texts); },
               },
               job.get(*field));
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
    push_text(state, job.bytes());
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
