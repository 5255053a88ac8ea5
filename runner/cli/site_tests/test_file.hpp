// A site's test file, as sluarun-test(5) describes it. Each case is a dry run's command line.
#pragma once

#include "runner/cli/arguments/arguments.hpp"

namespace sluarun::cli {

struct TestCase {
    std::string file;
    std::string name;
    Arguments arguments; // Of `call` if it has a subject, and otherwise of `run`.
    Value expected;
};

/// `common` is what the command line gives every case. A case's own settings win.
Result<std::vector<TestCase>> read_test_file(const std::string& path, const Arguments& common);

} // namespace sluarun::cli
