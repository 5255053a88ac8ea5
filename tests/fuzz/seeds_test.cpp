// Keeps the fuzz targets true as the code changes, without a fuzzer.
#include "tests/fuzz/target.hpp"

#include <gtest/gtest.h>

namespace sluarun::fuzz {
namespace {

TEST(FuzzTargets, HoldForTheirSeedsWholeAndHalved) {
    for (const Target* target : targets)
        for (const std::string& seed : target->seeds())
            for (const std::size_t size : {seed.size(), seed.size() / 2})
                EXPECT_NO_THROW(target->check(seed.substr(0, size))) << target->name;
}

} // namespace
} // namespace sluarun::fuzz
