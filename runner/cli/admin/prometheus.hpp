// A supervisor's status in Prometheus's text format.
#pragma once

#include "protocol/base/result.hpp"
#include "protocol/messages/status.hpp"

namespace sluarun::cli {

/// Without a status it says only that the supervisor is down.
std::string prometheus_text(const Result<Status>& status);

} // namespace sluarun::cli
