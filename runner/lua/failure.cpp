#include "runner/lua/failure.hpp"

#include "protocol/base/text.hpp"
#include "runner/lua/from_lua.hpp"
#include "runner/lua/machine.hpp"
#include "runner/lua/to_lua.hpp"

namespace sluarun::lua {
namespace {

constexpr std::size_t traceback_room = 8 * kibibyte;
constexpr const char* unknown_error = "Lua function execution failed due to runtime error";

void push_error_text(lua_State* state) {
    if (lua_isstring(state, 1))
        luaL_tolstring(state, 1, nullptr);
    else if (!luaL_callmeta(state, 1, "__tostring") || lua_type(state, -1) != LUA_TSTRING)
        lua_pushfstring(state, "%s (it raised a %s)", unknown_error, luaL_typename(state, 1));
}

/// The place of the innermost Lua function, unless `text` already starts with a caller's.
void push_missing_place(lua_State* state, std::string_view text) {
    constexpr int deepest = 32;
    int innermost = 0;
    lua_Debug frame;
    for (int level = 1; level <= deepest && lua_getstack(state, level, &frame); ++level) {
        lua_getinfo(state, "Sl", &frame);
        if (frame.currentline <= 0)
            continue;
        if (text.starts_with(frame.short_src)) {
            lua_pushliteral(state, "");
            return;
        }
        if (innermost == 0)
            innermost = level;
    }
    luaL_where(state, innermost);
}

} // namespace

int add_traceback(lua_State* state) {
    lua_settop(state, 1);
    push_error_text(state);
    const std::string_view text = *read_string(state, -1);
    const std::string_view kept = cut_to(text, max_error_bytes - traceback_room);
    push_missing_place(state, text);
    push_text(state, kept);
    lua_pushstring(state, kept.size() < text.size() ? "...\n" : "\n");
    luaL_traceback(state, state, nullptr, 1);
    lua_concat(state, 4);
    return 1;
}

Outcome take_failure(lua_State* state, Ending ending) {
    const std::string_view text = read_string(state, -1).value_or(unknown_error);
    Outcome outcome = Outcome::of(ending, std::string(cut_to(text, max_error_bytes)));

    // The text, unlike the status, survives a script that catches the error and raises it again.
    const Allocator& allocator = Machine::of(state).allocator();
    const std::string_view cause = first_line(outcome.message);
    outcome.out_of_memory = allocator.has_refused() && cause.ends_with("not enough memory");
    if (outcome.out_of_memory)
        outcome.message.insert(
            cause.size(), formatted(" (the memory-limit is {} MiB)", allocator.limit() / mebibyte));
    lua_pop(state, 1);
    return outcome;
}

} // namespace sluarun::lua
