#include "client/slurm/shared/job_info.hpp"

namespace sluarun::slurm {
namespace {

#define COPY(field) record.set(#field, job.field);

/// The fields that have the same name and meaning for Slurm and for scripts.
void copy_namesakes(JobRecord& record, const job_info_t& job) {
    // clang-format off
    COPY(account) COPY(accrue_time) COPY(admin_comment) COPY(alloc_node) COPY(alloc_sid)
    COPY(array_job_id) COPY(array_max_tasks) COPY(array_task_id) COPY(array_task_str) COPY(assoc_id)
    COPY(batch_features) COPY(batch_flag) COPY(batch_host) COPY(billable_tres) COPY(boards_per_node)
    COPY(burst_buffer) COPY(burst_buffer_state) COPY(cluster) COPY(cluster_features) COPY(command)
    COPY(comment) COPY(container) COPY(contiguous) COPY(core_spec) COPY(cores_per_socket)
    COPY(cpu_freq_gov) COPY(cpu_freq_max) COPY(cpu_freq_min) COPY(cpus_per_task) COPY(cpus_per_tres)
    COPY(cronspec) COPY(deadline) COPY(delay_boot) COPY(dependency) COPY(derived_ec)
    COPY(eligible_time) COPY(end_time) COPY(exc_nodes) COPY(exit_code) COPY(features)
    COPY(fed_origin_str) COPY(fed_siblings_active_str) COPY(fed_siblings_viable_str)
    COPY(gres_detail_cnt) COPY(gres_total) COPY(group_id) COPY(het_job_id) COPY(het_job_id_set)
    COPY(het_job_offset) COPY(job_state) COPY(last_sched_eval) COPY(licenses) COPY(mail_type)
    COPY(mail_user) COPY(max_cpus) COPY(max_nodes) COPY(mcs_label) COPY(mem_per_tres) COPY(name)
    COPY(network) COPY(nice) COPY(nodes) COPY(ntasks_per_board) COPY(ntasks_per_core)
    COPY(ntasks_per_node) COPY(ntasks_per_socket) COPY(ntasks_per_tres) COPY(num_cpus)
    COPY(num_nodes) COPY(num_tasks) COPY(partition) COPY(pn_min_cpus) COPY(pn_min_tmp_disk)
    COPY(pre_sus_time) COPY(preempt_time) COPY(preemptable_time) COPY(prefer) COPY(priority)
    COPY(profile) COPY(qos) COPY(reboot) COPY(req_nodes) COPY(req_switch) COPY(requeue)
    COPY(resize_time) COPY(restart_cnt) COPY(resv_name) COPY(sched_nodes) COPY(selinux_context)
    COPY(site_factor) COPY(sockets_per_board) COPY(sockets_per_node) COPY(start_protocol_ver)
    COPY(start_time) COPY(state_desc) COPY(state_reason) COPY(std_err) COPY(std_in) COPY(std_out)
    COPY(submit_time) COPY(suspend_time) COPY(system_comment) COPY(threads_per_core)
    COPY(time_limit) COPY(time_min) COPY(tres_alloc_str) COPY(tres_bind) COPY(tres_freq)
    COPY(tres_per_job) COPY(tres_per_node) COPY(tres_per_socket) COPY(tres_per_task)
    COPY(tres_req_str) COPY(user_id) COPY(user_name) COPY(wait4switch) COPY(wckey) COPY(work_dir)
    // clang-format on
}

} // namespace

JobRecord record_of(const job_info_t& job) {
    JobRecord record;
    copy_namesakes(record, job);
    release::add_newer_fields(record, job);
    record.set("job_id", release::job_id(job));
    if (const Sluid sluid = release::sluid(job); sluid != Sluid::none)
        record.set("sluid", to_string(sluid));

    if ((job.pn_min_memory & MEM_PER_CPU) != 0)
        record.set("min_mem_per_cpu", job.pn_min_memory & ~MEM_PER_CPU);
    else
        record.set("min_mem_per_node", job.pn_min_memory);

    List details;
    for (std::uint32_t index = 0; job.gres_detail_str && index < job.gres_detail_cnt; ++index)
        details.emplace_back(job.gres_detail_str[index] ? job.gres_detail_str[index] : "");
    if (!details.empty())
        record.set("gres_detail_str", std::move(details));
    return record;
}

JobRecord brief_of(const job_info_t& job) {
    JobRecord record;
    record.set("job_id", release::job_id(job));
    // clang-format off
    COPY(admin_comment) COPY(batch_flag) COPY(job_state) COPY(network) COPY(nodes) COPY(partition)
    COPY(restart_cnt) COPY(start_time) COPY(submit_time) COPY(user_id)
        // clang-format on
        return record;
}

#undef COPY

ListedJob listing_of(const job_info_t& job) {
    return {release::job_id(job), job.job_state, job.restart_cnt, release::sluid(job)};
}

} // namespace sluarun::slurm
