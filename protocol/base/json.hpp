// Values as JSON text.
#pragma once

#include "protocol/base/result.hpp"
#include "protocol/base/value.hpp"

namespace sluarun {

enum class JsonLayout {
    compact,
    indented,
    ascii, // Compact, with everything but printable ASCII escaped: safe in any terminal.
};

/// Keeps the order of keys. Bytes that are not UTF-8 become U+FFFD; NaN and infinity, null.
std::string to_json(const Value& value, JsonLayout layout = JsonLayout::compact);

/// Keeps the order of keys; of a repeated key, the later value. Refuses nesting deeper than
/// `max_value_depth`. An integer beyond 64 signed bits becomes a float.
Result<Value> parse_json(std::string_view text);

} // namespace sluarun
