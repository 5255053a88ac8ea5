// A fixture that runs a piece of Lua as a setup, with real processes.
#pragma once

#include "protocol/base/json.hpp"
#include "tests/support/host_test.hpp"

#include <gmock/gmock.h>

namespace sluarun::test {

class ToolTest : public HostTest {
protected:
    /// The values of the expression as a JSON list, with "nil" for nil; or the error that it
    /// raises.
    std::string values_of(const std::string& expression) {
        open_with("local all = table.pack(" + expression +
                  ") for i = 1, all.n do if all[i] == nil then all[i] = 'nil' end end "
                  "all.n = nil return 0, all");
        const StartResult result = start(make_job(1)).get();
        return result.jobinfo ? to_json(*result.jobinfo) : result.message;
    }

    void expect_errors(std::initializer_list<std::pair<const char*, const char*>> cases) {
        for (const auto& [expression, error] : cases)
            EXPECT_THAT(values_of(expression), ::testing::AllOf(::testing::HasSubstr("switch.lua:"),
                                                                ::testing::HasSubstr(error)))
                << expression;
    }
};

} // namespace sluarun::test
