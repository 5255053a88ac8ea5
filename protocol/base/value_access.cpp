#include "protocol/base/value_access.hpp"

#include "protocol/base/json.hpp"

#include <algorithm>

namespace sluarun {

const List& elements(const Value& list) {
    static const List none;
    return list.as<List>() ? *list.as<List>() : none;
}

const Dictionary& members(const Value& mapping) {
    static const Dictionary none;
    return mapping.as<Dictionary>() ? *mapping.as<Dictionary>() : none;
}

std::string text_of(const Value& value) {
    if (value.as<std::string>())
        return *value.as<std::string>();
    return value.is_null() ? "" : to_json(value);
}

void put(Dictionary& mapping, std::string_view key, Value value) {
    const auto found = std::ranges::find(mapping, key, &Dictionary::value_type::first);
    if (found == mapping.end())
        mapping.emplace_back(key, std::move(value));
    else
        found->second = std::move(value);
}

bool has(const Value& mapping, std::string_view key) {
    return std::ranges::contains(members(mapping), key, &Dictionary::value_type::first);
}

} // namespace sluarun
