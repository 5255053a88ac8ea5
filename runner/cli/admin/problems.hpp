// What in a supervisor's status a site would page for.
#pragma once

#include "protocol/messages/status.hpp"

namespace sluarun::cli {

/// The gravest first.
std::vector<std::string> problems_of(const Status& status);

std::uint64_t open_runs(const Status& status);
std::uint64_t runs_in(const Status& status, std::string_view state);

/// `time` is in Unix milliseconds.
Duration time_since(std::int64_t time);

} // namespace sluarun::cli
