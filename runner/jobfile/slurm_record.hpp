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

/// From scontrol's spelling. Null if the text says that the field is unset. A date without a zone
/// is local time.
Result<Value> value_from_text(const JobField& field, std::string_view text);

/// What the names stand for together, in any letter case. Names of newer releases are passed
/// over, but one name at least must be known.
std::optional<std::int64_t> number_named(FieldForm form,
                                         const std::vector<std::string_view>& names);

} // namespace sluarun::jobfile
