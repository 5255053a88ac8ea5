// Mistakes that show in what calls did, where no inventory or real fabric would reveal them.
#pragma once

#include "runner/cli/lint/source.hpp"
#include "runner/cli/report/job_report.hpp"

namespace sluarun::cli {

/// The commands and HTTP requests of its trace.
std::vector<Effect> requests_of(const CallReport& call);

/// Those, but for GET requests, and what it did to files.
std::vector<Effect> changes_of(const CallReport& call);

/// The setups of two jobs write the same file and hand it on, before anything that could be a lock.
std::optional<Warning> find_shared_file(const CallReport& one, const CallReport& other);

/// The teardown names some of what the setup went through in a loop, but not all.
std::optional<Warning> find_partial_teardown(const CallReport& setup, const CallReport& teardown);

/// Two jobs got one jobinfo, which came from a first request that is not about them. Gives the
/// index of the request that then claims it.
std::optional<std::size_t> find_late_claim(const CallReport& one, const CallReport& other,
                                           const JobRecord& job, const Source& source);

} // namespace sluarun::cli
