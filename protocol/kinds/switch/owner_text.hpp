// What a job's owner is told: only what the script has said itself. Tracebacks and paths are for
// the admin's log.
#pragma once

#include "protocol/calls/outcome.hpp"

namespace sluarun {

/// The call's user messages and the reason that it returned, on one line. It may be empty.
std::string words_for_owner(const Outcome& outcome);

/// `what` happens to the job, followed by `why` if there is one.
std::string owner_text(std::string_view what, std::string_view why);

std::string failure_for_owner(const Outcome& setup);

/// The same for a call of which only its `describe` is left.
std::string_view cause_for_owner(std::string_view cause);

} // namespace sluarun
