// slurm.to_json, from_json, to_yaml and from_yaml.
#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "protocol/yaml/yaml.hpp"
#include "runner/lua/from_lua.hpp"
#include "runner/lua/globals.hpp"
#include "runner/lua/protect.hpp"

#include <algorithm>

namespace sluarun::lua {
namespace {

struct DocumentFormat {
    std::string_view mime_type;
    bool only_finite;
    std::string (*write)(const Value&);
    Result<Value> (*parse)(std::string_view);
};

std::string to_indented_json(const Value& value) {
    return to_json(value, JsonLayout::indented);
}

constexpr DocumentFormat json{"application/json", true, to_indented_json, parse_json};
constexpr DocumentFormat yaml{"application/x-yaml", false, to_yaml, [](std::string_view text) {
                                  return parse_yaml(text, {.types_only_by_tag = true});
                              }};

template <const DocumentFormat& format>
Result<Value> write_document(lua_State* state) {
    if (lua_gettop(state) == 0)
        lua_pushnil(state);
    const auto value = read_value(state, -1, "value",
                                  {.bytes = max_document_bytes,
                                   .bytes_per_entry = document_entry_bytes,
                                   .only_finite = format.only_finite});
    if (!value)
        return Error{
            formatted("Conversion to {} failed: {}", format.mime_type, value.error().message)};
    return format.write(*value);
}

/// A parser needs many times the text's own size if it is mostly punctuation.
std::size_t estimated_bytes(std::string_view text) {
    const auto starts_entry = [](char letter) {
        return letter == ',' || letter == '[' || letter == '{';
    };
    return text.size() + document_entry_bytes * std::ranges::count_if(text, starts_entry);
}

Result<Value> parse_last_argument(lua_State* state, const DocumentFormat& format) {
    const auto text = lua_gettop(state) > 0 ? read_text(state, -1) : std::nullopt;
    if (!text)
        return Error{"the argument is not a string"};
    if (estimated_bytes(*text) > max_document_bytes)
        return Error{formatted("it expands to more than the limit of {} MiB",
                               max_document_bytes / mebibyte)};
    return format.parse(*text);
}

template <const DocumentFormat& format>
Result<Value> parse_document(lua_State* state) {
    auto value = parse_last_argument(state, format);
    if (!value)
        return Error{
            formatted("Conversion from {} failed: {}", format.mime_type, value.error().message)};
    return value;
}

} // namespace

void add_documents(lua_State* state) {
    constexpr luaL_Reg functions[] = {
        {"to_json", native<write_document<json>>},
        {"to_yaml", native<write_document<yaml>>},
        {"from_json", native<parse_document<json>>},
        {"from_yaml", native<parse_document<yaml>>},
        {},
    };
    luaL_setfuncs(state, functions, 0);
}

} // namespace sluarun::lua
