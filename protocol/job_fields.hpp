// The fields of a job as scripts see them, written once for the proxy, the readers and the docs.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace sluarun {

// Slurm's sentinels, which scripts see as plain numbers.
inline constexpr std::int64_t no_val = 0xfffffffe;
inline constexpr std::int64_t no_val16 = 0xfffe;
inline constexpr std::int64_t infinite = 0xffffffff;
inline constexpr std::int64_t infinite16 = 0xffff;
inline constexpr std::int64_t nice_offset = 0x80000000;

enum class FieldType { text, integer, number, text_list };

struct JobField {
    std::string_view name;
    FieldType type;
    std::optional<std::int64_t> unset; // What a script reads when the record lacks the field.
};

inline constexpr std::nullopt_t nil = std::nullopt;

/// Sorted by name.
inline constexpr std::array<JobField, 128> job_fields{{
    {"account", FieldType::text, nil},
    {"accrue_time", FieldType::integer, 0},
    {"admin_comment", FieldType::text, nil},
    {"alloc_node", FieldType::text, nil},
    {"alloc_sid", FieldType::integer, 0},
    {"array_job_id", FieldType::integer, 0},
    {"array_max_tasks", FieldType::integer, 0},
    {"array_task_id", FieldType::integer, no_val},
    {"array_task_str", FieldType::text, nil},
    {"assoc_id", FieldType::integer, 0},
    {"batch_features", FieldType::text, nil},
    {"batch_flag", FieldType::integer, 0},
    {"batch_host", FieldType::text, nil},
    {"billable_tres", FieldType::number, no_val},
    {"boards_per_node", FieldType::integer, 0},
    {"burst_buffer", FieldType::text, nil},
    {"burst_buffer_state", FieldType::text, nil},
    {"cluster", FieldType::text, nil},
    {"cluster_features", FieldType::text, nil},
    {"command", FieldType::text, nil},
    {"comment", FieldType::text, nil},
    {"container", FieldType::text, nil},
    {"container_id", FieldType::text, nil},
    {"contiguous", FieldType::integer, 0},
    {"core_spec", FieldType::integer, no_val16},
    {"cores_per_socket", FieldType::integer, no_val16},
    {"cpu_freq_gov", FieldType::integer, no_val},
    {"cpu_freq_max", FieldType::integer, no_val},
    {"cpu_freq_min", FieldType::integer, no_val},
    {"cpus_per_task", FieldType::integer, 1},
    {"cpus_per_tres", FieldType::text, nil},
    {"cronspec", FieldType::text, nil},
    {"deadline", FieldType::integer, 0},
    {"delay_boot", FieldType::integer, 0},
    {"dependency", FieldType::text, nil},
    {"derived_ec", FieldType::integer, 0},
    {"eligible_time", FieldType::integer, 0},
    {"end_time", FieldType::integer, 0},
    {"exc_nodes", FieldType::text, nil},
    {"exclusive", FieldType::integer, 0},
    {"exit_code", FieldType::integer, 0},
    {"features", FieldType::text, nil},
    {"fed_origin_str", FieldType::text, nil},
    {"fed_siblings_active_str", FieldType::text, nil},
    {"fed_siblings_viable_str", FieldType::text, nil},
    {"gres_detail_cnt", FieldType::integer, 0},
    {"gres_detail_str", FieldType::text_list, nil},
    {"gres_total", FieldType::text, nil},
    {"group_id", FieldType::integer, 0},
    {"het_job_id", FieldType::integer, 0},
    {"het_job_id_set", FieldType::text, nil},
    {"het_job_offset", FieldType::integer, 0},
    {"job_id", FieldType::integer, 0},
    {"job_state", FieldType::integer, 0},
    {"last_sched_eval", FieldType::integer, 0},
    {"licenses", FieldType::text, nil},
    {"mail_type", FieldType::integer, 0},
    {"mail_user", FieldType::text, nil},
    {"max_cpus", FieldType::integer, 0},
    {"max_nodes", FieldType::integer, 0},
    {"mcs_label", FieldType::text, nil},
    {"mem_per_tres", FieldType::text, nil},
    {"min_mem_per_cpu", FieldType::integer, nil},
    {"min_mem_per_node", FieldType::integer, nil},
    {"name", FieldType::text, nil},
    {"network", FieldType::text, nil},
    {"nice", FieldType::integer, nice_offset},
    {"nodes", FieldType::text, nil},
    {"ntasks_per_board", FieldType::integer, 0},
    {"ntasks_per_core", FieldType::integer, infinite16},
    {"ntasks_per_node", FieldType::integer, 0},
    {"ntasks_per_socket", FieldType::integer, infinite16},
    {"ntasks_per_tres", FieldType::integer, 0},
    {"num_cpus", FieldType::integer, 0},
    {"num_nodes", FieldType::integer, 0},
    {"num_tasks", FieldType::integer, no_val},
    {"oversubscribe", FieldType::integer, 0},
    {"partition", FieldType::text, nil},
    {"pn_min_cpus", FieldType::integer, 1},
    {"pn_min_tmp_disk", FieldType::integer, 0},
    {"pre_sus_time", FieldType::integer, 0},
    {"preempt_time", FieldType::integer, 0},
    {"preemptable_time", FieldType::integer, 0},
    {"prefer", FieldType::text, nil},
    {"priority", FieldType::integer, 0},
    {"profile", FieldType::integer, 0},
    {"qos", FieldType::text, nil},
    {"reboot", FieldType::integer, 0},
    {"req_nodes", FieldType::text, nil},
    {"req_switch", FieldType::integer, 0},
    {"requeue", FieldType::integer, 0},
    {"resize_time", FieldType::integer, 0},
    {"restart_cnt", FieldType::integer, 0},
    {"resv_name", FieldType::text, nil},
    {"runtime", FieldType::text, nil},
    {"sched_nodes", FieldType::text, nil},
    {"selinux_context", FieldType::text, nil},
    {"site_factor", FieldType::integer, nice_offset},
    {"sluid", FieldType::text, nil},
    {"slurm_rc", FieldType::integer, 0},
    {"sockets_per_board", FieldType::integer, 0},
    {"sockets_per_node", FieldType::integer, no_val16},
    {"start_protocol_ver", FieldType::integer, 0},
    {"start_time", FieldType::integer, 0},
    {"state_desc", FieldType::text, nil},
    {"state_reason", FieldType::integer, 0},
    {"std_err", FieldType::text, nil},
    {"std_in", FieldType::text, nil},
    {"std_out", FieldType::text, nil},
    {"submit_time", FieldType::integer, 0},
    {"suspend_time", FieldType::integer, 0},
    {"system_comment", FieldType::text, nil},
    {"threads_per_core", FieldType::integer, no_val16},
    {"time_limit", FieldType::integer, infinite},
    {"time_min", FieldType::integer, 0},
    {"tres_alloc_str", FieldType::text, nil},
    {"tres_bind", FieldType::text, nil},
    {"tres_freq", FieldType::text, nil},
    {"tres_per_job", FieldType::text, nil},
    {"tres_per_node", FieldType::text, nil},
    {"tres_per_socket", FieldType::text, nil},
    {"tres_per_task", FieldType::text, nil},
    {"tres_req_str", FieldType::text, nil},
    {"user_id", FieldType::integer, 0},
    {"user_name", FieldType::text, nil},
    {"wait4switch", FieldType::integer, 0},
    {"wckey", FieldType::text, nil},
    {"work_dir", FieldType::text, nil},
}};

static_assert(std::ranges::is_sorted(job_fields, {}, &JobField::name));

/// Null if scripts have no such field.
constexpr const JobField* find_job_field(std::string_view name) {
    const auto* found = std::ranges::lower_bound(job_fields, name, {}, &JobField::name);
    return found != job_fields.end() && found->name == name ? found : nullptr;
}

} // namespace sluarun
