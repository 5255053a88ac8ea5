// Runs during the build. Writes the names that scripts see, from the runner's own tables, in the
// forms that Lua's tools read.
// usage: list_names ANNOTATIONS LUACHECKRC <TEMPLATE
#include "protocol/base/text.hpp"
#include "protocol/slurm/job_fields.hpp"
#include "runner/lua/globals.hpp"

#include <fstream>
#include <iostream>
#include <map>
#include <memory>

namespace sluarun {
namespace {

/// By name, with the value of those that are numbers.
using Members = std::map<std::string, std::optional<double>>;

/// Of the `slurm` table.
Members slurm_members() {
    const std::unique_ptr<lua_State, void (*)(lua_State*)> owner(luaL_newstate(), lua_close);
    lua_State* state = owner.get();
    Members members;
    lua::push_slurm_table(state);
    for (lua_pushnil(state); lua_next(state, -2); lua_pop(state, 1))
        members.emplace(lua_tostring(state, -2), lua_isnumber(state, -1)
                                                     ? std::optional(lua_tonumber(state, -1))
                                                     : std::nullopt);
    return members;
}

std::string annotation(const JobField& field) {
    constexpr std::array types{"string", "integer", "number", "string[]"}; // As in FieldType.
    constexpr std::array<std::string_view, 2> always_set{"sluid", "nodes"};
    const bool can_be_nil = !field.unset && !std::ranges::contains(always_set, field.name);
    return formatted("---@field {} {}{}{}\n", field.name,
                     types.at(static_cast<std::size_t>(field.type)), can_be_nil ? "?" : "",
                     field.unset ? formatted(" Unset, it is {}.", *field.unset) : "");
}

std::string annotations(const Members& members) {
    std::string text = "---@meta\n\n---@class slurm.Job\n";
    for (const JobField& field : job_fields)
        text += annotation(field);
    text += "\n---@class slurm\n";
    for (const auto& [name, number] : members)
        if (number)
            text += formatted("---@field {} number Is {}.\n", name, decimal(*number));
    return text;
}

/// Empty if `configuration` has no place for the list.
std::string with_slurm_fields(std::string configuration, const Members& members) {
    constexpr std::string_view place = "other_fields = true";
    std::string list = "fields = {\n";
    for (const auto& member : members)
        list += formatted("            \"{}\",\n", member.first);
    const std::size_t start = configuration.find(place);
    return start == std::string::npos
               ? ""
               : configuration.replace(start, place.size(), list + "        }");
}

bool write(const char* path, const std::string& text) {
    return !text.empty() && std::ofstream(path) << text << std::flush;
}

} // namespace
} // namespace sluarun

int main(int count, char** paths) {
    using namespace sluarun;
    if (count != 3)
        return 2;
    const std::string configuration(std::istreambuf_iterator<char>(std::cin), {});
    const Members members = slurm_members();
    const bool written = write(paths[1], annotations(members)) &&
                         write(paths[2], with_slurm_fields(configuration, members));
    return written ? 0 : 1;
}
