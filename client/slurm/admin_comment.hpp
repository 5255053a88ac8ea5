// Our part of a job's AdminComment, `[sluarun:...]`, among whatever the site keeps there.
#pragma once

#include "protocol/job_record.hpp"

namespace sluarun::slurm {

struct AdminComment {
    std::string site_text;
    std::optional<std::string> our_part; // Of several, the last.

    static AdminComment parse(std::string_view text);
    std::string text() const;
};

/// The job without our part, as it would be under Slurm's own plugin.
JobRecord as_scripts_see(JobRecord job);

} // namespace sluarun::slurm
