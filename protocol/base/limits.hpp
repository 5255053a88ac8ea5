// The largest inputs that sluarun accepts. Each refusal names its limit.
#pragma once

#include <cstddef>

namespace sluarun {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;

inline constexpr std::size_t max_script_bytes = 16 * mebibyte;
inline constexpr std::size_t max_jobinfo_bytes = 4 * mebibyte; // Packed.
inline constexpr std::size_t max_job_file_bytes = 256 * mebibyte;
inline constexpr std::size_t max_message_bytes = 16 * mebibyte;
// Our own messages may hold a request's job with a jobinfo beside it.
inline constexpr std::size_t max_frame_bytes = 2 * max_message_bytes;
inline constexpr std::size_t max_hosts = 1'048'576;

// Slurm's limits on a packed value.
inline constexpr int max_pack_depth = 16;
inline constexpr std::size_t max_pack_entries = 32768;

// Bounds the recursion of everything that walks a value read from outside.
inline constexpr int max_value_depth = 200;

} // namespace sluarun
