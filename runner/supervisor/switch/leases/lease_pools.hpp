// Which numbers of each pool are taken, and in which order the others became free. Pure.
#pragma once

#include "runner/supervisor/switch/journal/journal_store.hpp"

#include <boost/icl/interval_set.hpp>

#include <functional>

namespace sluarun {

class LeasePools {
public:
    /// Of all pools together. A number that was freed before these counts as never used.
    static constexpr std::size_t usual_memory = 100'000;

    explicit LeasePools(std::size_t memory = usual_memory) : memory_(memory) {}

    /// Hears all that `remember` must be given after a restart.
    std::function<void(const Lease&, std::optional<FreedTurn>)> on_change = [](const auto&...) {};

    void remember(const Lease& lease, FreedTurn turn);

    /// The lowest that was never used, or else the one that has been free for longest.
    std::optional<std::int64_t> take(const LeaseWish& wish);

    /// For a run from a journal. Runs of two journals may have the same number.
    void hold(const Lease& lease);
    void release(const Lease& lease);

private:
    struct Pool {
        boost::icl::interval_set<std::int64_t> used; // Held, or remembered as freed.
        std::map<std::int64_t, std::uint32_t> holders;
        std::map<FreedTurn, std::int64_t> freed;
        std::map<std::int64_t, FreedTurn> turn_of;
    };
    using Pools = std::map<std::string, Pool>;

    void unlist(Pools::iterator named, std::int64_t number);
    void forget_oldest();

    std::size_t memory_;
    Pools pools_;
    std::map<FreedTurn, Pools::iterator> all_freed_;
    FreedTurn last_turn_ = 0;
};

} // namespace sluarun
