#include "runner/supervisor/switch/leases/lease_pools.hpp"

namespace sluarun {

void LeasePools::remember(const Lease& lease, FreedTurn turn) {
    const auto named = pools_.try_emplace(lease.pool).first;
    Pool& pool = named->second;
    pool.used.add(lease.number);
    pool.freed[turn] = lease.number;
    pool.turn_of[lease.number] = turn;
    all_freed_[turn] = named;
    last_turn_ = std::max(last_turn_, turn);
}

std::optional<std::int64_t> LeasePools::take(const LeaseWish& wish) {
    const Pool& pool = pools_[wish.pool];
    const auto stretch = pool.used.find(wish.first);
    std::int64_t number = stretch == pool.used.end() ? wish.first : boost::icl::last(*stretch) + 1;
    if (number > wish.last) {
        const auto oldest = std::ranges::find_if(pool.freed, [&](const auto& freed) {
            return freed.second >= wish.first && freed.second <= wish.last;
        });
        if (oldest == pool.freed.end())
            return std::nullopt;
        number = oldest->second;
    }
    hold({wish.pool, number});
    return number;
}

void LeasePools::hold(const Lease& lease) {
    const auto named = pools_.try_emplace(lease.pool).first;
    unlist(named, lease.number);
    named->second.used.add(lease.number);
    ++named->second.holders[lease.number];
}

void LeasePools::release(const Lease& lease) {
    auto& holders = pools_.at(lease.pool).holders;
    if (--holders.at(lease.number) > 0)
        return;
    holders.erase(lease.number);
    remember(lease, last_turn_ + 1);
    on_change(lease, last_turn_);
    while (all_freed_.size() > memory_)
        forget_oldest();
}

void LeasePools::unlist(Pools::iterator named, std::int64_t number) {
    if (const auto listed = named->second.turn_of.extract(number)) {
        named->second.freed.erase(listed.mapped());
        all_freed_.erase(listed.mapped());
        on_change({named->first, number}, std::nullopt);
    }
}

void LeasePools::forget_oldest() {
    const auto [turn, named] = *all_freed_.begin();
    const std::int64_t number = named->second.freed.at(turn);
    unlist(named, number);
    if (named->second.used.subtract(number).empty())
        pools_.erase(named);
}

} // namespace sluarun
