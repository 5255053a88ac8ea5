// Reading and changing a Value whose shape is known, without asking for its type each time.
#pragma once

#include "protocol/base/value.hpp"

namespace sluarun {

// Each is empty for a value of another type.
const List& elements(const Value& list);
const Dictionary& members(const Value& mapping);

/// A string as it is, nothing for a null, and anything else as JSON.
std::string text_of(const Value& value);

/// Replaces the entry, or adds it.
void put(Dictionary& mapping, std::string_view key, Value value);

bool has(const Value& mapping, std::string_view key);

} // namespace sluarun
