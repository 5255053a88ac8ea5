#include "protocol/base/text.hpp"
#include "runner/lua/globals.hpp"

#include <algorithm>
#include <array>

#include <strings.h>

namespace sluarun::lua {
namespace {

/// Reads m, m:s, h:m:s, d-h, d-h:m or d-h:m:s.
std::optional<std::uint64_t> parse_seconds(std::string_view text) {
    constexpr std::array<std::uint64_t, 4> units{86400, 3600, 60, 1};
    const bool has_days = text.contains('-');
    std::size_t unit = has_days ? 0 : std::ranges::count(text, ':') == 2 ? 1 : 2;
    for (std::uint64_t seconds = 0; unit < units.size(); ++unit) {
        const std::size_t end = text.find(unit == 0 ? '-' : ':');
        const auto number = parse_number<std::uint32_t>(text.substr(0, end));
        if (!number)
            break;
        seconds += *number * units[unit];
        if (end == std::string_view::npos)
            return seconds;
        text.remove_prefix(end + 1);
    }
    return std::nullopt;
}

double minutes_of(const char* text) {
    // Slurm's INFINITE and NO_VAL, as the signed numbers that scripts get.
    constexpr double unlimited = -1;
    constexpr double invalid = -2;
    for (const char* word : {"-1", "INFINITE", "UNLIMITED"})
        if (::strcasecmp(text, word) == 0)
            return unlimited;
    const auto seconds = parse_seconds(text);
    if (!seconds)
        return invalid;
    const std::uint64_t minutes = (*seconds + 59) / 60;
    return static_cast<double>(minutes);
}

int time_str2mins(lua_State* state) {
    const char* text = lua_gettop(state) > 0 ? lua_tostring(state, -1) : nullptr;
    lua_pushnumber(state, minutes_of(text ? text : ""));
    return 1;
}

// Like Slurm's own child processes, ours have no QOS data.
int get_qos_priority(lua_State* state) {
    lua_pushnumber(state, 0);
    return 1;
}

} // namespace

void push_slurm_table(lua_State* state) {
    constexpr luaL_Reg functions[] = {
        {"time_str2mins", time_str2mins}, {"get_qos_priority", get_qos_priority}, {}};
    lua_newtable(state);
    luaL_setfuncs(state, functions, 0);
    add_logging(state);
    add_documents(state);
    add_slurm_constants(state);
    lua_pushliteral(state, ""); // Until a call sets it.
    lua_setfield(state, -2, "CLUSTER_NAME");
}

} // namespace sluarun::lua
