#include "runner/lua/options.hpp"

#include "protocol/base/text.hpp"
#include "runner/lua/from_lua.hpp"
#include "runner/lua/machine.hpp"

namespace sluarun::lua {

Error bad_argument(int position, std::string_view function, std::string_view fault) {
    return {formatted("bad argument #{} to '{}' ({})", position, function, fault)};
}

Error wrong_type(lua_State* state, int position, std::string_view function,
                 std::string_view wanted) {
    return bad_argument(position, function,
                        formatted("{} expected, got {}", wanted, luaL_typename(state, position)));
}

// The values stay on the stack, which has room for LUA_MINSTACK of them.
OptionReader::OptionReader(lua_State* state, int position, std::string_view function,
                           std::initializer_list<std::string_view> known)
    : state_(state), position_(position), function_(function) {
    if (!lua_istable(state, position)) {
        if (!lua_isnoneornil(state, position))
            fault_ = wrong_type(state, position, function, "table");
        return;
    }
    for (lua_pushnil(state); !fault_ && lua_next(state, position) != 0;) {
        const auto key = read_string(state, -2);
        if (!key || !std::ranges::contains(known, *key))
            refuse(formatted("unknown key {}; the keys are {}",
                             in_quotes(read_text(state, -2).value_or("?")), joined(known)));
        lua_insert(state, -2);
        values_.emplace(key.value_or(""), lua_gettop(state) - 1);
    }
}

int OptionReader::find(std::string_view key, int type) {
    const auto found = values_.find(key);
    if (found == values_.end() || fault_)
        return 0;
    if (lua_type(state_, found->second) == type)
        return found->second;
    refuse(formatted("{} must be a {}, not a {}", key, lua_typename(state_, type),
                     luaL_typename(state_, found->second)));
    return 0;
}

std::optional<std::string> OptionReader::bytes(std::string_view key) {
    const int index = find(key, LUA_TSTRING);
    return index == 0 ? std::nullopt : read_text(state_, index);
}

std::optional<std::string> OptionReader::text(std::string_view key) {
    auto value = bytes(key);
    if (value && value->contains('\0'))
        refuse(formatted("{} has a NUL byte", key));
    return value;
}

Environment OptionReader::texts(std::string_view key) {
    Environment entries;
    const int table = find(key, LUA_TTABLE);
    if (table == 0)
        return entries;
    for (lua_pushnil(state_); lua_next(state_, table) != 0; lua_pop(state_, 1)) {
        const auto name = read_string(state_, -2);
        const auto value = read_text(state_, -1);
        if (!name || name->empty() || name->contains('\0'))
            refuse(formatted("{} must have names as its keys", key));
        else if (value ? value->contains('\0') : lua_toboolean(state_, -1) != 0)
            refuse(formatted("{}[{}] must be a string without NUL, a number or false", key,
                             in_quotes(*name)));
        else
            entries.emplace_back(*name, value);
    }
    return entries;
}

Duration OptionReader::timeout() {
    using namespace std::chrono;
    const Duration left = std::max<Duration>(Machine::of(state_).process()->time_left(), {});
    const Duration most = left - std::min<Duration>(left / 10, seconds(1));
    const int index = find("timeout", LUA_TNUMBER);
    const duration<double> asked(index == 0 ? to_seconds(most) : lua_tonumber(state_, index));
    if (index != 0 && !(asked.count() > 0))
        refuse("timeout must be more than 0 seconds");
    return asked.count() > 0 && asked < most ? duration_cast<Duration>(asked) : most;
}

void OptionReader::refuse(std::string_view fault) {
    if (!fault_)
        fault_ = bad_argument(position_, function_, fault);
}

} // namespace sluarun::lua
