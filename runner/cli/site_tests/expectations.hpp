// Holds a dry run's report, as --json prints it, to what a case expects.
#pragma once

#include "protocol/base/value.hpp"

namespace sluarun::cli {

struct Difference {
    std::string subject; // Such as jobinfo.
    std::string lines; // Each starts with "- " if only expected, "+ " if it only happened, or "  ".
};

/// Empty if the case passes. If not, it ends with what the calls said of their failures.
std::vector<Difference> differences(const Value& expected, const Value& report, bool strict);

} // namespace sluarun::cli
