#include "runner/cli/input/yaml_file.hpp"

#include "client/files.hpp"
#include "protocol/text.hpp"
#include "runner/lua/yaml.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace sluarun::cli {
namespace {

constexpr std::size_t max_yaml_file_bytes = 16 * mebibyte;

template <typename T>
bool is(const Value& value) {
    return value.as<T>() != nullptr;
}

struct ShapeRule {
    bool (*fits)(const Value&);
    std::string_view wanted;
};

// In the order of Shape.
constexpr std::array<ShapeRule, 8> shape_rules{{
    {[](const Value&) { return true; }, "anything"},
    {is<bool>, "true or false"},
    {[](const Value& value) { return is<std::int64_t>(value) && *value.as<std::int64_t>() >= 0; },
     "a whole number, 0 or more"},
    {is<std::string>, "text (put it in quotes)"},
    {is<List>, "a list"},
    {[](const Value& value) {
         return is<List>(value) && std::ranges::all_of(elements(value), is<std::string>);
     },
     "a list of texts (quote any that has ': ' in it)"},
    {is<Dictionary>, "a mapping"},
    {[](const Value& value) { return is<std::string>(value) || is<Dictionary>(value); },
     "a path or a mapping"},
}};

Result<> check_no_key_repeats(const Value& value) {
    std::set<std::string_view> keys;
    for (const auto& [key, member] : members(value)) {
        if (!keys.insert(key).second)
            return Error{formatted("the key {} is repeated", in_quotes(key))};
        if (const auto checked = check_no_key_repeats(member); !checked)
            return within(printable(key), checked.error());
    }
    std::size_t number = 0;
    for (const Value& element : elements(value))
        if (const auto checked = (++number, check_no_key_repeats(element)); !checked)
            return within(formatted("entry {}", number), checked.error());
    return {};
}

std::string names_of(std::span<const Key> keys) {
    std::string names;
    for (const Key& key : keys)
        names += formatted("{}{}", names.empty() ? "" : ", ", key.name);
    return names;
}

} // namespace

Result<Value> read_yaml_file(const std::filesystem::path& path) {
    if (path.extension() == ".lua")
        return within(path.string(),
                      {"a YAML file is wanted here, not a script; see sluarun-test(5)"});
    const auto text = read_file(path, max_yaml_file_bytes);
    if (!text)
        return text.error();
    auto document = lua::parse_yaml(*text);
    if (const auto checked = document ? check_no_key_repeats(*document) : document.error();
        !checked)
        return within(path.string(), checked.error());
    return document->is_null() ? Value(Dictionary()) : *std::move(document);
}

Result<> check_keys(const Value& mapping, std::span<const Key> keys, std::string_view where) {
    const auto refusal = [&](std::string cause) { return within(where, {std::move(cause)}); };
    if (!is<Dictionary>(mapping))
        return refusal(formatted("expected a mapping with keys such as {}, not {}",
                                 keys.front().name, in_quotes(text_of(mapping))));
    for (const auto& [name, value] : members(mapping)) {
        const auto key = std::ranges::find(keys, name, &Key::name);
        if (key == keys.end())
            return refusal(
                formatted("unknown key {}; the keys are {}", in_quotes(name), names_of(keys)));
        const ShapeRule& rule = shape_rules.at(static_cast<std::size_t>(key->shape));
        if (!rule.fits(value))
            return refusal(formatted("{} must be {}, not {}", name, rule.wanted,
                                     value.is_null() ? "empty" : in_quotes(text_of(value))));
    }
    for (const Key& key : keys)
        if (key.required && mapping.at(key.name).is_null())
            return refusal(formatted("the key {} is missing", key.name));
    return {};
}

Error within(std::string_view where, const Error& error) {
    return where.empty() ? error : Error{formatted("{}: {}", where, error.message)};
}

} // namespace sluarun::cli
