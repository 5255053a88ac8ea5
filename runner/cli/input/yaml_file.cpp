#include "runner/cli/input/yaml_file.hpp"

#include "protocol/base/mapped.hpp"
#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"
#include "protocol/yaml/yaml.hpp"

#include <algorithm>
#include <array>

namespace sluarun::cli {
namespace {

constexpr std::size_t max_yaml_file_bytes = 16 * mebibyte;

template <typename T>
bool is(const Value& value) {
    return value.as<T>() != nullptr;
}

bool is_texts(const Value& value) {
    return is<List>(value) && std::ranges::all_of(elements(value), is<std::string>);
}

struct ShapeRule {
    bool (*fits)(const Value&);
    std::string_view wanted;
};

// In the order of Shape.
constexpr std::array<ShapeRule, 9> shape_rules{{
    {[](const Value&) { return true; }, "anything"},
    {is<bool>, "true or false"},
    {[](const Value& value) { return is<std::int64_t>(value) && *value.as<std::int64_t>() >= 0; },
     "a whole number, 0 or more"},
    {is<std::string>, "text (put it in quotes)"},
    {is<List>, "a list"},
    {is_texts, "a list of texts (quote any that has ': ' in it)"},
    {[](const Value& value) { return is<std::string>(value) || is_texts(value); },
     "text or a list of texts"},
    {is<Dictionary>, "a mapping"},
    {[](const Value& value) { return is<std::string>(value) || is<Dictionary>(value); },
     "a path or a mapping"},
}};

} // namespace

Result<Value> read_yaml_file(const std::filesystem::path& path) {
    if (path.extension() == ".lua")
        return within(path.string(),
                      {"a YAML file is wanted here, not a script; see sluarun-test(5)"});
    const auto text = read_file(path, max_yaml_file_bytes);
    if (!text)
        return text.error();
    auto document = parse_yaml(*text, {.refuses_slips = true});
    if (!document)
        return within(path.string(), document.error());
    return document->is_null() ? Value(Dictionary()) : *std::move(document);
}

std::vector<KeyFault> faults_of(const Value& mapping, std::span<const Key> keys) {
    using enum KeyFault::Kind;
    if (!is<Dictionary>(mapping))
        return {{misshapen,
                 {},
                 formatted("expected a mapping with keys such as {}, not {}", keys.front().name,
                           in_quotes(text_of(mapping)))}};
    std::vector<KeyFault> faults;
    for (const auto& [name, value] : members(mapping)) {
        const auto key = std::ranges::find(keys, name, &Key::name);
        if (key == keys.end())
            faults.push_back({unknown, name,
                              formatted("unknown key {}; the keys are {}", in_quotes(name),
                                        joined(mapped(keys, &Key::name)))});
        else if (const auto& rule = shape_rules.at(std::to_underlying(key->shape));
                 !rule.fits(value))
            faults.push_back({misshapen, name,
                              formatted("{} must be {}, not {}", name, rule.wanted,
                                        value.is_null() ? "empty" : in_quotes(text_of(value)))});
    }
    for (const Key& key : keys)
        if (key.required && mapping.at(key.name).is_null())
            faults.push_back({missing, key.name, formatted("the key {} is missing", key.name)});
    return faults;
}

Result<> check_keys(const Value& mapping, std::span<const Key> keys, std::string_view where) {
    const std::vector<KeyFault> faults = faults_of(mapping, keys);
    return faults.empty() ? Result<>() : within(where, {faults.front().text});
}

Error within(std::string_view where, const Error& error) {
    return where.empty() ? error : Error{formatted("{}: {}", where, error.message)};
}

} // namespace sluarun::cli
