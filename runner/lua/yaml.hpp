// Values as YAML text, with the types of YAML 1.2's core schema.
#pragma once

#include "protocol/limits.hpp"
#include "protocol/result.hpp"
#include "protocol/value.hpp"

namespace sluarun::lua {

// A document is built outside the Lua state, where the memory limit does not reach. Its size is
// that of its text, plus a share for each entry.
inline constexpr std::size_t max_document_bytes = 64 * mebibyte;
inline constexpr std::size_t document_entry_bytes = 32;

/// Quotes every string that some reader might take for anything else.
std::string to_yaml(const Value& value);

/// Reads one document. Each alias is a copy and counts toward the size. A key stays text, and may
/// be repeated.
Result<Value> parse_yaml(std::string_view text);

/// What a scalar without quotes stands for, unless it is a null.
Value resolve_plain_scalar(std::string_view text);

} // namespace sluarun::lua
