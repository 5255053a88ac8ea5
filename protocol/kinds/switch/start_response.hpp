// The two envelopes of a jobinfo: the frame that a host saves, and a setup's base64 response.
#pragma once

#include "protocol/base/result.hpp"
#include "protocol/base/value.hpp"

#include <optional>

namespace sluarun {

/// Nothing stands for Lua's nil: the job is not managed.
using Jobinfo = std::optional<Value>;

/// A presence byte, then the packed value. Fails past `max_jobinfo_bytes`, and where `pack` does.
Result<std::string> pack_jobinfo_frame(const Jobinfo& jobinfo);
Result<Jobinfo> unpack_jobinfo_frame(std::string_view frame);

struct StartResponse {
    bool teardown_needed = false; // The script succeeded, but its jobinfo was refused.
    Jobinfo jobinfo;
};

Result<std::string> encode_start_response(const StartResponse& response);
Result<StartResponse> decode_start_response(std::string_view text);

} // namespace sluarun
