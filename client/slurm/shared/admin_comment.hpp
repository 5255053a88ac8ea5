// Our part of a job's AdminComment, `[sluarun...]`, among whatever the site keeps there.
#pragma once

#include "protocol/slurm/job_record.hpp"

namespace sluarun::slurm {

struct CommentPart {
    enum class Kind {
        sealed,     // The jobinfo, for the step functions.
        no_jobinfo, // This start has none, so its steps need not wait for one.
        refusal,    // Why the last start was refused, for the job's owner.
        waiting,    // Why this one waits, for the same.
    };

    Kind kind = Kind::sealed;
    std::string text;

    static CommentPart no_jobinfo_for(const JobRecord& job);
    static CommentPart for_owner(Kind kind, std::string cause);

    bool operator==(const CommentPart&) const = default;
};

struct AdminComment {
    std::string site_text;
    std::optional<CommentPart> our_part; // Of several, the last.

    static AdminComment parse(std::string_view text);
    static AdminComment of(const JobRecord& job) { return parse(job.text("admin_comment")); }

    /// Ours goes last, so that the site's text is never what accounting cuts off.
    std::string text() const;

    /// Null unless our part is of that kind.
    const std::string* sealed() const;
};

/// The job without our part, as it would be under Slurm's own plugin.
JobRecord as_scripts_see(JobRecord job);

} // namespace sluarun::slurm
