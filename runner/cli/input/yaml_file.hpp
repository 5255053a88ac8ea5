// Reads the YAML that admins write for mocks, tests and resources, and holds it to a table of keys.
#pragma once

#include "protocol/base/result.hpp"
#include "protocol/base/value_access.hpp"

#include <filesystem>
#include <span>

namespace sluarun::cli {

enum class Shape {
    anything,
    flag,
    count, // A whole number that is not negative.
    text,
    list,
    texts,
    text_or_texts,
    mapping,
    text_or_mapping,
};

struct Key {
    std::string_view name;
    Shape shape;
    bool required = false;
};

/// An empty file is an empty mapping. Refuses a repeated key. Errors name the file.
Result<Value> read_yaml_file(const std::filesystem::path& path);

struct KeyFault {
    enum class Kind { misshapen, unknown, missing };
    Kind kind;
    std::string_view key; // Empty if the whole is no mapping.
    std::string text;
};

std::vector<KeyFault> faults_of(const Value& mapping, std::span<const Key> keys);

/// The first of those. `where` names the mapping in errors, and is empty for the top of a file.
Result<> check_keys(const Value& mapping, std::span<const Key> keys, std::string_view where);

/// Puts `where`, unless it is empty, before a complaint.
Error within(std::string_view where, const Error& error);

} // namespace sluarun::cli
