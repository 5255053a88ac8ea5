#include "client/slurm/node_job.hpp"

#include "client/slurm/admin_comment.hpp"
#include "client/slurm/job_cache.hpp"
#include "client/slurm/requests.hpp"
#include "client/slurm/this_node.hpp"

namespace sluarun::slurm {
namespace {

JobCache cache_of(const SlurmConfig& config, std::uint32_t job_id) {
    return {config.spool_pattern, node_name(), short_host_name(), job_id};
}

Result<JobRecord> load_what_steps_need(std::uint32_t job_id) {
    const auto job = load_job(job_id, Detail::without, persist_on_node);
    if (!job)
        return job.error();
    JobRecord needed;
    for (const FieldId field : std::initializer_list<FieldId>{
             "job_id", "restart_cnt", "submit_time", "user_id", "partition", "admin_comment"})
        needed.set(field, job->get(field));
    return needed;
}

} // namespace

Result<std::optional<ManagedJob>> look_up_job(const SlurmConfig& config, std::uint32_t job_id,
                                              std::int64_t claimed_restart_count) {
    const auto job = cache_of(config, job_id).get(claimed_restart_count, [&] {
        return load_what_steps_need(job_id);
    });
    if (!job)
        return job.error();
    const auto sealed = AdminComment::parse(job->text("admin_comment")).our_part;
    if (!sealed)
        return std::nullopt;

    auto settings = site_settings(config);
    if (!settings)
        return settings.error();
    const auto key = SealingKey::load(settings->key_file, config.slurm_user);
    if (!key)
        return key.error();
    auto parcel = key->open(*sealed, run_identity(config.cluster, *job));
    if (!parcel)
        return parcel.error();
    return ManagedJob{std::move(*settings), std::move(*parcel),
                      std::string(job->text("partition"))};
}

void forget_job(const SlurmConfig& config, std::uint32_t job_id) {
    cache_of(config, job_id).remove();
}

void forget_all_jobs(const SlurmConfig& config) {
    JobCache::remove_all(config.spool_pattern, short_host_name());
}

} // namespace sluarun::slurm
