// Slurm's pack_data format and its primitives, byte for byte.
#pragma once

#include "protocol/base/bytes.hpp"
#include "protocol/base/result.hpp"
#include "protocol/base/value.hpp"

#include <optional>

namespace sluarun {

/// Fails on a NUL, on a float that the format's scaling would make infinite, and past Slurm's
/// limits of depth and entries. The message gives the path to the value, starting with `name`.
Result<std::string> pack(const Value& value, std::string_view name = "value");

/// Reads one value. Bytes after it are ignored, as in Slurm.
Result<Value> unpack(std::string_view bytes);
Value unpack(ByteReader& reader);

/// Slurm's packstr, which tells an absent string from an empty one.
void pack_string(std::string& out, std::optional<std::string_view> text);
std::optional<std::string> unpack_string(ByteReader& reader);

} // namespace sluarun
