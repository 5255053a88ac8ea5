// Slurm's node list expressions, such as n[08-11],gpu[1-2]-ib.
#pragma once

#include "protocol/base/result.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace sluarun {

/// The hosts in order, duplicates kept. Refuses more than `max_hosts` before expanding any.
Result<std::vector<std::string>> expand_hostlist(std::string_view expression);

Result<std::size_t> count_hosts(std::string_view expression);

/// Empty unless `expression` is a hostlist.
inline std::vector<std::string> node_names(std::string_view expression) {
    auto names = expand_hostlist(expression);
    return names ? *std::move(names) : std::vector<std::string>();
}

} // namespace sluarun
