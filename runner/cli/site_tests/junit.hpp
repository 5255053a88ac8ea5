// The results of `sluarun test`, and their form for a site's CI.
#pragma once

#include "protocol/base/duration.hpp"
#include "runner/cli/site_tests/expectations.hpp"

namespace sluarun::cli {

struct TestResult {
    std::string file;
    std::string name;
    std::string error; // Why the case could not be run.
    std::vector<Difference> differences;
    Duration elapsed{};

    bool passed() const { return error.empty() && differences.empty(); }
};

/// JUnit XML, with a suite for each file.
std::string junit_report(const std::vector<TestResult>& results);

} // namespace sluarun::cli
