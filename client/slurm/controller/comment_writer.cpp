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

void CommentWriter::tell_owner(std::uint32_t job_id, CommentPart::Kind kind, std::string text,
                               std::function<void(const Result<JobRecord>&)> done) {
    const auto tell = [job_id, kind, text = std::move(text),
                       done = std::move(done)](const Result<JobRecord>& job) {
        if (job && !has_its_nodes(job->integer("job_state")))
            return done(job);
        // The log has the cause too, so a failure to tell it changes nothing.
        if (job && job->integer("batch_flag") != 0)
            std::ignore = replace_part(*job, CommentPart::for_owner(kind, text));
        else
            std::ignore = notify_job(job_id, "sluarun: " + text);
        done(job);
    };
    requests_.ask([job_id] { return load_job(job_id, Detail::brief); }, tell);
}

void CommentWriter::notify(const JobRecord& job, const std::string& text) {
    if (job.integer("batch_flag") == 0)
        requests_.ask(
            [job_id = job.job_id(), text] { return notify_job(job_id, "sluarun: " + text); },
            [](const Result<>&) {});
}

} // namespace sluarun::slurm
