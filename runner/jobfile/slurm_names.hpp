// The numbers behind the names that Slurm prints, such as RUNNING or JobHeldUser.
#pragma once

#include "protocol/job_fields.hpp"

#include <vector>

namespace sluarun::jobfile {

/// What the names stand for together, in any letter case. Names of newer releases are passed
/// over, but one name at least must be known.
std::optional<std::int64_t> number_named(FieldForm form,
                                         const std::vector<std::string_view>& names);

} // namespace sluarun::jobfile
