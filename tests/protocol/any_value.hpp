// Property tests over generated values. The seed is fixed, so a failure repeats.
#pragma once

#include "protocol/base/value.hpp"

#include <functional>
#include <ostream>

namespace sluarun {
std::ostream& operator<<(std::ostream& out, const Value& value);
}

namespace sluarun::test {

enum class Model {
    pack, // Any bytes but NUL, and floats that the format's scaling keeps.
    lua,  // UTF-8, sorted keys, and neither nulls nor empty dictionaries.
};

/// Fails the test, with a smallest example, unless `holds` is true of every value tried.
void for_any_value(Model model, const std::function<bool(const Value&)>& holds);

} // namespace sluarun::test
