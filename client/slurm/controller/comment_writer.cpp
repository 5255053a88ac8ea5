#include "client/slurm/controller/comment_writer.hpp"

#include "client/slurm/shared/job_start.hpp"
#include "client/slurm/shared/requests.hpp"

namespace sluarun::slurm {
namespace {

Result<> replace_part(const JobRecord& job, std::optional<CommentPart> part) {
    const AdminComment comment{AdminComment::of(job).site_text, std::move(part)};
    if (comment.text() == job.text("admin_comment"))
        return {};
    return set_admin_comment(job.job_id(), comment.text());
}

} // namespace

void CommentWriter::write(const JobRecord& job, std::optional<CommentPart> part, const Done& done) {
    const auto request = [job_id = job.job_id(), start = run_identity({}, job),
                          part = std::move(part)]() -> Result<> {
        // The site's PrologSlurmctld, or the script, may have written there meanwhile.
        const auto now = load_job(job_id, Detail::brief);
        if (!now)
            return now.error();
        if (!has_its_nodes(now->integer("job_state")) || run_identity({}, *now) != start)
            return {};
        return replace_part(*now, part);
    };
    requests_.ask(request, done);
}

void CommentWriter::explain_refusal(std::uint32_t job_id, std::string cause,
                                    std::function<void(bool)> done) {
    const auto explain = [job_id, cause = std::move(cause),
                          done = std::move(done)](const Result<JobRecord>& job) {
        if (job && !has_its_nodes(job->integer("job_state")))
            return done(false);
        // The log has the cause too, so a failure to tell it changes nothing.
        if (job && job->integer("batch_flag") != 0)
            std::ignore = replace_part(*job, CommentPart::refusal(cause));
        else
            std::ignore = notify_job(job_id, "sluarun: " + cause);
        done(true);
    };
    requests_.ask([job_id] { return load_job(job_id, Detail::brief); }, explain);
}

} // namespace sluarun::slurm
