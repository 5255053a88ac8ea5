// RFC 4648 base64, as strict as Slurm's: padded, with no white space.
#pragma once

#include "protocol/base/result.hpp"

#include <string>
#include <string_view>

namespace sluarun {

std::string encode_base64(std::string_view bytes);
Result<std::string> decode_base64(std::string_view text);

} // namespace sluarun
