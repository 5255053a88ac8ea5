#include "protocol/calls/lease.hpp"

#include "protocol/base/text.hpp"
#include "protocol/base/value_access.hpp"

namespace sluarun {

Result<> check_wish(const LeaseWish& wish) {
    const auto& [pool, first, last] = wish;
    if (pool.empty() || pool.size() > max_pool_name_bytes || printable(pool) != pool)
        return Error{
            formatted("pool must be a name of 1 to {} printable bytes", max_pool_name_bytes)};
    if (first < 0 || last > max_leased_number)
        return Error{"first and last must be from 0 to 2^53"};
    if (last < first)
        return Error{formatted("last ({}) is below first ({})", last, first)};
    return {};
}

Value to_value(const Leases& leases) {
    Dictionary mapping;
    for (const auto& [pool, number] : leases)
        mapping.emplace_back(pool, number);
    return mapping;
}

Result<Leases> leases_from(const Value& mapping) {
    Leases leases;
    for (const auto& [pool, value] : members(mapping)) {
        const auto* number = value.as<std::int64_t>();
        if (!number || !check_wish({pool, *number, *number}))
            return Error{
                formatted("the lease of {} must be a whole number, 0 or more", in_quotes(pool))};
        leases.push_back({pool, *number});
    }
    return leases;
}

} // namespace sluarun
