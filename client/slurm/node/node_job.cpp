#include "client/slurm/node/node_job.hpp"

#include "client/core/threads.hpp"
#include "client/slurm/node/job_cache.hpp"
#include "client/slurm/node/node_script.hpp"
#include "client/slurm/node/this_node.hpp"
#include "client/slurm/shared/admin_comment.hpp"
#include "client/slurm/shared/job_start.hpp"
#include "protocol/kinds/switch/managed_jobs.hpp"

#include <mutex>

namespace sluarun::slurm {
namespace {

JobCache cache_of(const SlurmConfig& config) {
    return {spool_folder(config), node_name()};
}

void keep_removing_old(Threads& thread, const JobCache& cache) {
    thread.after(std::chrono::seconds(30), [&thread, cache] {
        keep_removing_old(thread, cache);
        cache.remove_old();
    });
}

class JobReader {
public:
    explicit JobReader(const SlurmConfig& config) : config_(config), site_(site_settings(config)) {}

    const Settings& settings() const { return site_.settings; }

    /// The job, with an AdminComment only if that holds this start's jobinfo.
    Result<JobRecord> load(std::uint32_t job_id) {
        auto job = load_job(job_id, Detail::brief);
        if (!job)
            return job;
        // The step must not get the next start's jobinfo, nor keep Slurm from ending it. Nor may it
        // go without: a controller that has forgotten its job may give the id to a plain one.
        if (!is_of_our_start(*job))
            return Error{"the job has ended, or the controller has forgotten this start of it"};
        const auto has_jobinfo = find_jobinfo(*job);
        if (!has_jobinfo)
            return has_jobinfo.error();
        const AdminComment ours{{}, *has_jobinfo ? AdminComment::of(*job).our_part : std::nullopt};
        job->set("admin_comment", ours.text());
        job->set("job_state", {}); // It would change the tag.
        return job;
    }

    Result<SealedRun> open(const JobRecord& job, std::string_view sealed) const {
        const auto key = site_.problem ? *site_.problem
                                       : SealingKey::load(settings().key_file, config_.slurm_user);
        if (!key)
            return key.error();
        auto sealed_run = key->open(sealed, run_identity(config_.cluster, job));
        return sealed_run ? std::move(sealed_run) : not_yet(sealed_run.error().message);
    }

private:
    /// The controller puts back what a tool has dropped, and in a federation an update comes late.
    static Error not_yet(std::string cause) { return {std::move(cause), true}; }

    bool is_of_our_start(const JobRecord& job) {
        const std::string start = run_identity({}, job);
        first_seen_ = first_seen_.value_or(start);
        return start == first_seen_ && has_its_nodes(job.integer("job_state")) &&
               std::ranges::contains(node_names(job.text("nodes")), node_name());
    }

    Result<bool> find_jobinfo(const JobRecord& job) {
        const AdminComment comment = AdminComment::of(job);
        if (const std::string* sealed = comment.sealed()) {
            const auto sealed_run = open(job, *sealed);
            // Outside `partitions` the controller leaves an earlier start's part where it is.
            if (sealed_run || !manages_partition(settings(), job.text("partition")))
                return static_cast<bool>(sealed_run);
            return sealed_run.error();
        }
        if (!manages(settings(), job) || comment.our_part == CommentPart::no_jobinfo_for(job))
            return false;
        if (!has_steps_) {
            const auto found = node_has_step_function(config_, settings());
            if (!found)
                return not_yet(found.error().message);
            if (!*found)
                return false;
            has_steps_ = true;
        }
        return not_yet("the job's AdminComment has no jobinfo for its step functions: do the "
                       "controller and this node have the same script and sluarun.conf?");
    }

    const SlurmConfig& config_;
    const SiteSettings site_;
    bool has_steps_ = false;
    std::optional<std::string> first_seen_;
};

} // namespace

Result<NodeJob> look_up_job(const SlurmConfig& config, std::uint32_t job_id,
                            std::string_view claimed_tag) {
    JobReader reader(config);
    const auto deadline = std::chrono::steady_clock::now() + reader.settings().queue_timeout;
    const auto job = cache_of(config).get(job_id, claimed_tag, [&]() -> Result<JobRecord> {
        return repeated_until(deadline, [&] { return reader.load(job_id); });
    });
    if (!job)
        return job.error();

    NodeJob found{.tag = tag_of(*job)};
    if (const AdminComment comment = AdminComment::of(*job); comment.sealed()) {
        auto sealed_run = reader.open(*job, *comment.sealed());
        if (!sealed_run) // The copy may be from before a change of key.
            return claimed_tag.empty() ? sealed_run.error() : look_up_job(config, job_id, {});
        found.managed = {reader.settings(), std::move(*sealed_run),
                         std::string(job->text("partition"))};
    }
    return found;
}

void forget_job(const SlurmConfig& config, std::uint32_t job_id) {
    cache_of(config).remove(job_id);
}

void keep_forgetting_jobs(const SlurmConfig& config) {
    const JobCache cache = cache_of(config);
    cache.remove_all();
    // The thread is never ended. It is lost in a slurmd that goes on to detach itself.
    static std::once_flag once;
    std::call_once(once,
                   [&] { keep_removing_old(*new Threads("sluarun-cache", 1, log_error), cache); });
}

} // namespace sluarun::slurm
