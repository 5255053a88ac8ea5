#include "runner/supervisor/switch/leases/lease_pools.hpp"

#include <gtest/gtest.h>

#include <list>
#include <random>
#include <ranges>

namespace sluarun::test {
namespace {

TEST(LeasePools, TheLongestUnusedNumberOfTheRangeGoesFirstAcrossRestarts) {
    std::map<Lease, FreedTurn> journal;
    std::vector<std::int64_t> held;
    std::list<std::int64_t> by_age{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    std::optional<LeasePools> pools;
    for (std::mt19937 random(1); const int step : std::views::iota(0, 20'000)) {
        if (step % 100 == 0) {
            pools.emplace().on_change = [&](const Lease& lease, std::optional<FreedTurn> turn) {
                journal.erase(lease);
                if (turn)
                    journal[lease] = *turn;
            };
            for (const auto& [lease, turn] : journal)
                pools->remember(lease, turn);
            for (const std::int64_t number : held)
                pools->hold({"a", number});
        }
        if (random() % 5 < 2 && !held.empty()) {
            const auto one = held.begin() + static_cast<int>(random() % held.size());
            pools->release({"a", by_age.emplace_back(*one)});
            held.erase(one);
            continue;
        }
        const auto first = static_cast<std::int64_t>(random() % 6);
        const auto last = first + static_cast<std::int64_t>(random() % 7);
        const auto due = std::ranges::find_if(
            by_age, [&](std::int64_t one) { return one >= first && one <= last; });
        ASSERT_EQ(pools->take({"a", first, last}),
                  due == by_age.end() ? std::nullopt : std::optional(*due))
            << step;
        if (due != by_age.end()) {
            held.push_back(*due);
            by_age.erase(due);
        }
    }
}

TEST(LeasePools, OnlyTheLatestFreedNumbersAreRememberedHoweverLargeTheRange) {
    LeasePools pools(3);
    std::string taken;
    for (int life = 0; life < 9; ++life) {
        const std::int64_t number = *pools.take({"a", 0, max_leased_number});
        taken += std::to_string(number);
        pools.release({"a", number});
    }
    EXPECT_EQ(taken, "012301230");
}

TEST(LeasePools, ANumberThatTwoJournalsHadIsFreeWhenBothRunsHaveClosed) {
    LeasePools pools;
    pools.hold({"a", 1});
    pools.hold({"a", 1});
    pools.release({"a", 1});
    EXPECT_EQ(pools.take({"a", 1, 1}), std::nullopt);
    EXPECT_EQ(pools.take({"b", 1, 1}), 1);
    pools.release({"a", 1});
    EXPECT_EQ(pools.take({"a", 1, 1}), 1);
}

} // namespace
} // namespace sluarun::test
