// Numbers that a script takes from named pools, and that the supervisor keeps for it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/base/result.hpp"
#include "protocol/base/value.hpp"

namespace sluarun {

inline constexpr std::size_t max_pool_name_bytes = 64;
inline constexpr std::size_t max_leases_of_a_run = 64;
inline constexpr std::int64_t max_leased_number = std::int64_t{1} << 53; // JSON keeps it exactly.

struct Lease {
    std::string pool;
    std::int64_t number = 0;

    auto operator<=>(const Lease&) const = default;
};

using Leases = std::vector<Lease>;

inline std::optional<std::int64_t> number_from(const Leases& leases, std::string_view pool) {
    const auto found = std::ranges::find(leases, pool, &Lease::pool);
    return found == leases.end() ? std::nullopt : std::optional(found->number);
}

struct LeaseWish {
    std::string pool;
    std::int64_t first = 0;
    std::int64_t last = 0;
};

struct LeaseAnswer {
    std::optional<std::int64_t> number; // Unset if none is free.
    std::string refusal;
};

Result<> check_wish(const LeaseWish& wish);

// As a mapping from each pool to its number.
Value to_value(const Leases& leases);
Result<Leases> leases_from(const Value& mapping);

} // namespace sluarun
