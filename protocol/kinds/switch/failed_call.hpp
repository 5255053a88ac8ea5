// The input of a call that failed, as a supervisor saves it and a dry run reads it back.
#pragma once

#include "protocol/base/limits.hpp"
#include "protocol/calls/invocation.hpp"

namespace sluarun {

inline constexpr std::size_t max_failed_call_bytes = 32 * mebibyte; // Of one, and of all together.

struct FailedCall {
    Invocation invocation;
    std::uint32_t job_id = 0;
    Sluid sluid = Sluid::none;
    std::int64_t time = 0; // Unix seconds.
    std::string cause;     // One line.
};

/// JSON. An argument that JSON would change, such as text that is not UTF-8, is also packed.
std::string write_failed_call(const FailedCall& call);
Result<FailedCall> read_failed_call(std::string_view text);

} // namespace sluarun
