// Lua data as Values. The readers never raise, run no script code and leave the stack as it was.
#pragma once

#include "protocol/base/limits.hpp"
#include "protocol/base/result.hpp"
#include "protocol/base/value.hpp"

#include <lua.hpp>

#include <limits>
#include <optional>

namespace sluarun::lua {

/// Checked as the walk goes, since a few tables that share each other can stand for billions.
struct ReadLimits {
    std::size_t bytes; // Of all strings and keys, plus `bytes_per_entry` for each entry.
    std::size_t bytes_per_entry;
    std::size_t entries = std::numeric_limits<std::size_t>::max();
    std::size_t depth = max_pack_depth; // How many tables a value may be inside.
    bool only_finite = false;
};

/// For a value that travels in an Outcome, with room to spare in its message.
inline constexpr ReadLimits outcome_limits{
    .bytes = 12 * mebibyte, .bytes_per_entry = 13, .depth = std::size_t{2} * max_pack_depth};

/// Allocates what `read_value` needs. May raise.
void prepare_reading(lua_State* state);

/// Exactly the tables with the keys 1..n are lists; dictionaries are sorted by key. A refusal
/// gives the path to the value, starting with `name`.
Result<Value> read_value(lua_State* state, int index, std::string_view name,
                         const ReadLimits& limits);

/// A string, valid while Lua holds it.
std::optional<std::string_view> read_string(lua_State* state, int index);

/// A string, or Lua's text for a number.
std::optional<std::string> read_text(lua_State* state, int index);

/// A number or numeric string, cut to an int as Slurm does on x86-64.
std::optional<std::int32_t> read_code(lua_State* state, int index);

} // namespace sluarun::lua
