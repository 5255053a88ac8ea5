// What turning Slurm's output into a job record needs, be that output text or JSON.
#pragma once

#include "runner/jobfile/job_file.hpp"

namespace sluarun::jobfile {

/// Marks a core_spec that counts threads.
inline constexpr std::int64_t thread_spec_flag = 0x8000;

/// Slurm's sentinels, in the width of the field.
std::int64_t no_val_of(const JobField& field);
std::int64_t infinite_of(const JobField& field);

constexpr std::int64_t wait_status(std::uint8_t exit_code, std::uint8_t signal) {
    return exit_code << 8 | signal;
}

/// Sets the field if `value` was converted and fits it. An empty string or list unsets it.
Result<> store(JobRecord& record, const JobField& field, Result<Value> value);

/// Sets the fields that Slurm does not print, but that follow from the others.
void add_implied_fields(Job& job);

} // namespace sluarun::jobfile
