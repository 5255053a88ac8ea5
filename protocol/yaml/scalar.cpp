#include "protocol/base/text.hpp"
#include "protocol/yaml/yaml.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace sluarun {
namespace {

using Spellings = std::array<std::string_view, 3>;
using Float = std::numeric_limits<double>;

bool is_one_of(std::string_view text, const Spellings& spellings) {
    return std::ranges::contains(spellings, text);
}

std::optional<std::int64_t> with_radix(std::string_view text, std::string_view prefix, int radix) {
    if (!text.starts_with(prefix) || text.substr(prefix.size()).starts_with('-'))
        return std::nullopt;
    return parse_number<std::int64_t>(text.substr(prefix.size()), radix);
}

} // namespace

Value resolve_plain_scalar(std::string_view text) {
    if (is_one_of(text, {"true", "True", "TRUE"}))
        return true;
    if (is_one_of(text, {"false", "False", "FALSE"}))
        return false;
    if (is_one_of(text, {".nan", ".NaN", ".NAN"}))
        return Float::quiet_NaN();
    for (const auto integer : {with_radix(text, "0x", 16), with_radix(text, "0o", 8)})
        if (integer)
            return *integer;

    const bool negative = text.starts_with('-');
    const std::string_view magnitude = text.substr(negative || text.starts_with('+') ? 1 : 0);
    if (is_one_of(magnitude, {".inf", ".Inf", ".INF"}))
        return negative ? -Float::infinity() : Float::infinity();
    // Without this, C++ would also read "inf" and "nan".
    if (magnitude.find_first_of(".0123456789") != 0)
        return text;
    if (const auto integer = parse_number<std::int64_t>(negative ? text : magnitude))
        return *integer;
    if (const auto number = parse_number<double>(negative ? text : magnitude))
        return *number;
    return text;
}

} // namespace sluarun
