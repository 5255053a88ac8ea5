// The two envelopes of a jobinfo: the frame that a host saves, and a setup's base64 response.
#pragma once

#include "protocol/result.hpp"
#include "protocol/value.hpp"

#include <optional>

namespace sluarun {

/// Nothing stands for Lua's nil: the job is not managed.
using Jobinfo = std::optional<Value>;

/// A presence byte, then the packed value. Fails past `max_jobinfo_bytes`, and where `pack` does.
Result<std::string> pack_jobinfo_frame(const Jobinfo& jobinfo);
Result<Jobinfo> unpack_jobinfo_frame(std::string_view frame);

/// The frame as Slurm puts it in saved job state, behind its length and the plugin's id.
Result<std::string> pack_saved_jobinfo(const Jobinfo& jobinfo);

struct StartResponse {
    bool teardown_needed = false; // The script succeeded, but its jobinfo was refused.
    Jobinfo jobinfo;
};

Result<std::string> encode_start_response(const StartResponse& response);
Result<StartResponse> decode_start_response(std::string_view text);

} // namespace sluarun
