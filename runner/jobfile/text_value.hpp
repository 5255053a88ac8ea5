// Reads one value as scontrol spells it.
#pragma once

#include "protocol/job_record.hpp"

namespace sluarun::jobfile {

/// Null if the text says that the field is unset. A date without a zone is local time.
Result<Value> value_from_text(const JobField& field, std::string_view text);

} // namespace sluarun::jobfile
