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

/// How Slurm's commands spell a field's value.
enum class FieldForm {
    text,
    quoted,
    description, // Printed in place of the reason's name.
    task_range,  // 3-5%2, printed in place of the task id.
    node_gres,   // One string for each node.
    real,
    uint16,
    uint32,
    owner_id, // alice(1001)
    task_id,
    date,
    seconds, // [D-]HH:MM:SS
    minutes, // The same spelling.
    size,    // 4G, in MiB.
    niceness,
    wait_status, // exit:signal
    specialized, // A number of cores, or of threads.
    // Names that stand for numbers.
    state,
    reason,
    mail_events,
    profiles,
    exclusivity,
    sharing,
    frequency,
};

constexpr FieldType type_of(FieldForm form) {
    switch (form) {
    case FieldForm::text:
    case FieldForm::quoted:
    case FieldForm::description:
    case FieldForm::task_range:
        return FieldType::text;
    case FieldForm::node_gres:
        return FieldType::text_list;
    case FieldForm::real:
        return FieldType::number;
    default:
        return FieldType::integer;
    }
}

/// Which part of a value belongs to a field, where scontrol prints several under one key.
struct TextPiece {
    static constexpr int last = -1;
    static constexpr int all_but_last = -2;

    char separator = 0; // None: the whole value.
    int index = 0;
};

struct JobField {
    std::string_view name;
    FieldForm form;
    std::optional<std::int64_t> unset; // What a script reads when the record lacks the field.
    std::string_view json_path;        // In Slurm's JSON; empty if that lacks the field.
    std::string_view text_key;         // In `scontrol show job`; likewise.
    TextPiece piece{};
    FieldType type = type_of(form);
};

inline constexpr std::nullopt_t nil = std::nullopt;

constexpr std::array<JobField, 128> list_job_fields() {
    using enum FieldForm;
    constexpr int last = TextPiece::last;
    constexpr int all_but_last = TextPiece::all_but_last;
    return {{
        {"account", text, nil, "account", "Account"},
        {"accrue_time", date, 0, "accrue_time", "AccrueTime"},
        {"admin_comment", text, nil, "admin_comment", "AdminComment"},
        {"alloc_node", text, nil, "allocating_node", "AllocNode:Sid", {':', all_but_last}},
        {"alloc_sid", uint32, 0, "", "AllocNode:Sid", {':', last}},
        {"array_job_id", uint32, 0, "array_job_id", "ArrayJobId"},
        {"array_max_tasks", uint32, 0, "array_max_tasks", "ArrayTaskThrottle"},
        {"array_task_id", task_id, no_val, "array_task_id", "ArrayTaskId"},
        {"array_task_str", task_range, nil, "array_task_string", "ArrayTaskId"},
        {"assoc_id", uint32, 0, "association_id", ""},
        {"batch_features", text, nil, "batch_features", "BatchFeatures"},
        {"batch_flag", uint16, 0, "batch_flag", "BatchFlag"},
        {"batch_host", text, nil, "batch_host", "BatchHost"},
        {"billable_tres", real, no_val, "billable_tres", ""},
        {"boards_per_node", uint16, 0, "", "ReqB:S:C:T", {':', 0}},
        {"burst_buffer", text, nil, "burst_buffer", "BurstBuffer"},
        {"burst_buffer_state", text, nil, "burst_buffer_state", "BurstBufferState"},
        {"cluster", text, nil, "cluster", ""},
        {"cluster_features", text, nil, "cluster_features", "ClusterFeatures"},
        {"command", text, nil, "command", "Command"},
        {"comment", text, nil, "comment", "Comment"},
        {"container", text, nil, "container", "Container"},
        {"container_id", text, nil, "container_id", "ContainerID"},
        {"contiguous", uint16, 0, "contiguous", "Contiguous"},
        {"core_spec", specialized, no_val16, "core_spec", "CoreSpec"},
        {"cores_per_socket", uint16, no_val16, "cores_per_socket", "ReqB:S:C:T", {':', 2}},
        {"cpu_freq_gov", frequency, no_val, "cpu_frequency_governor", "Governor"},
        {"cpu_freq_max", frequency, no_val, "cpu_frequency_maximum", "CPU_max_freq"},
        {"cpu_freq_min", frequency, no_val, "cpu_frequency_minimum", "CPU_min_freq"},
        {"cpus_per_task", uint16, 1, "cpus_per_task", "CPUs/Task"},
        {"cpus_per_tres", text, nil, "cpus_per_tres", "CpusPerTres"},
        {"cronspec", quoted, nil, "cron", "CrontabSpec"},
        {"deadline", date, 0, "deadline", "Deadline"},
        {"delay_boot", seconds, 0, "delay_boot", "DelayBoot"},
        {"dependency", text, nil, "dependency", "Dependency"},
        {"derived_ec", wait_status, 0, "derived_exit_code", "DerivedExitCode"},
        {"eligible_time", date, 0, "eligible_time", "EligibleTime"},
        {"end_time", date, 0, "end_time", "EndTime"},
        {"exc_nodes", text, nil, "excluded_nodes", "ExcNodeList"},
        {"exclusive", exclusivity, 0, "shared", "Exclusive"},
        {"exit_code", wait_status, 0, "exit_code", "ExitCode"},
        {"features", text, nil, "features", "Features"},
        {"fed_origin_str", text, nil, "federation_origin", "FedOrigin"},
        {"fed_siblings_active_str", text, nil, "federation_siblings_active", "FedActiveSiblings"},
        {"fed_siblings_viable_str", text, nil, "federation_siblings_viable", "FedViableSiblings"},
        {"gres_detail_cnt", uint32, 0, "", ""},
        {"gres_detail_str", node_gres, nil, "gres_detail", "JOB_GRES"},
        {"gres_total", text, nil, "", "JOB_GRES", {' ', 0}},
        {"group_id", owner_id, 0, "group_id", "GroupId"},
        {"het_job_id", uint32, 0, "het_job_id", "HetJobId"},
        {"het_job_id_set", text, nil, "het_job_id_set", "HetJobIdSet"},
        {"het_job_offset", uint32, 0, "het_job_offset", "HetJobOffset"},
        {"job_id", uint32, 0, "job_id", "JobId"},
        {"job_state", state, 0, "job_state", "JobState"},
        {"last_sched_eval", date, 0, "last_sched_evaluation", "LastSchedEval"},
        {"licenses", text, nil, "licenses", "Licenses"},
        {"mail_type", mail_events, 0, "mail_type", "MailType"},
        {"mail_user", text, nil, "mail_user", "MailUser"},
        {"max_cpus", uint32, 0, "max_cpus", "NumCPUs", {'-', 1}},
        {"max_nodes", uint32, 0, "max_nodes", "NumNodes", {'-', 1}},
        {"mcs_label", text, nil, "mcs_label", "MCS_label"},
        {"mem_per_tres", text, nil, "memory_per_tres", "MemPerTres"},
        {"min_mem_per_cpu", size, nil, "memory_per_cpu", "MinMemoryCPU"},
        {"min_mem_per_node", size, nil, "memory_per_node", "MinMemoryNode"},
        {"name", text, nil, "name", "JobName"},
        {"network", text, nil, "network", "Network"},
        {"nice", niceness, nice_offset, "nice", "Nice"},
        {"nodes", text, nil, "nodes", "NodeList"},
        {"ntasks_per_board", uint16, 0, "tasks_per_board", "NtasksPerN:B:S:C", {':', 1}},
        {"ntasks_per_core", uint16, infinite16, "tasks_per_core", "NtasksPerN:B:S:C", {':', 3}},
        {"ntasks_per_node", uint16, 0, "tasks_per_node", "NtasksPerN:B:S:C", {':', 0}},
        {"ntasks_per_socket", uint16, infinite16, "tasks_per_socket", "NtasksPerN:B:S:C", {':', 2}},
        {"ntasks_per_tres", uint16, 0, "tasks_per_tres", "NtasksPerTRES"},
        {"num_cpus", uint32, 0, "cpus", "NumCPUs", {'-', 0}},
        {"num_nodes", uint32, 0, "node_count", "NumNodes", {'-', 0}},
        {"num_tasks", uint32, no_val, "tasks", "NumTasks"},
        {"oversubscribe", sharing, 0, "", "OverSubscribe"},
        {"partition", text, nil, "partition", "Partition"},
        {"pn_min_cpus", uint16, 1, "minimum_cpus_per_node", "MinCPUsNode"},
        {"pn_min_tmp_disk", size, 0, "minimum_tmp_disk_per_node", "MinTmpDiskNode"},
        {"pre_sus_time", uint32, 0, "pre_sus_time", "SecsPreSuspend"},
        {"preempt_time", date, 0, "preempt_time", "PreemptTime"},
        {"preemptable_time", date, 0, "preemptable_time", "PreemptEligibleTime"},
        {"prefer", text, nil, "prefer", "Prefer"},
        {"priority", uint32, 0, "priority", "Priority"},
        {"profile", profiles, 0, "profile", ""},
        {"qos", text, nil, "qos", "QOS"},
        {"reboot", uint16, 0, "reboot", "Reboot"},
        {"req_nodes", text, nil, "required_nodes", "ReqNodeList"},
        {"req_switch", uint32, 0, "required_switches", "Switches", {'@', 0}},
        {"requeue", uint16, 0, "requeue", "Requeue"},
        {"resize_time", date, 0, "resize_time", "ResizeTime"},
        {"restart_cnt", uint16, 0, "restart_cnt", "Restarts"},
        {"resv_name", text, nil, "resv_name", "Reservation"},
        {"runtime", text, nil, "runtime", "Runtime"},
        {"sched_nodes", text, nil, "scheduled_nodes", "SchedNodeList"},
        {"selinux_context", text, nil, "selinux_context", "SELinuxContext"},
        {"site_factor", uint32, nice_offset, "", ""},
        {"sluid", text, nil, "step_id.sluid", "SLUID"},
        {"slurm_rc", uint32, 0, "", ""},
        {"sockets_per_board", uint16, 0, "sockets_per_board", "ReqB:S:C:T", {':', 1}},
        {"sockets_per_node", uint16, no_val16, "sockets_per_node", "Socks/Node"},
        {"start_protocol_ver", uint16, 0, "", ""},
        {"start_time", date, 0, "start_time", "StartTime"},
        {"state_desc", description, nil, "state_description", "Reason"},
        {"state_reason", reason, 0, "state_reason", "Reason"},
        {"std_err", text, nil, "standard_error", "StdErr"},
        {"std_in", text, nil, "standard_input", "StdIn"},
        {"std_out", text, nil, "standard_output", "StdOut"},
        {"submit_time", date, 0, "submit_time", "SubmitTime"},
        {"suspend_time", date, 0, "suspend_time", "SuspendTime"},
        {"system_comment", text, nil, "system_comment", "SystemComment"},
        {"threads_per_core", uint16, no_val16, "threads_per_core", "ReqB:S:C:T", {':', 3}},
        {"time_limit", minutes, infinite, "time_limit", "TimeLimit"},
        {"time_min", minutes, 0, "time_minimum", "TimeMin"},
        {"tres_alloc_str", text, nil, "tres_alloc_str", "AllocTRES"},
        {"tres_bind", text, nil, "tres_bind", "TresBind"},
        {"tres_freq", text, nil, "tres_freq", "TresFreq"},
        {"tres_per_job", text, nil, "tres_per_job", "TresPerJob"},
        {"tres_per_node", text, nil, "tres_per_node", "TresPerNode"},
        {"tres_per_socket", text, nil, "tres_per_socket", "TresPerSocket"},
        {"tres_per_task", text, nil, "tres_per_task", "TresPerTask"},
        {"tres_req_str", text, nil, "tres_req_str", "ReqTRES"},
        {"user_id", owner_id, 0, "user_id", "UserId"},
        {"user_name", text, nil, "user_name", "UserId", {'(', 0}},
        {"wait4switch", seconds, 0, "maximum_switch_wait_time", "Switches", {'@', 1}},
        {"wckey", text, nil, "wckey", "WCKey"},
        {"work_dir", text, nil, "current_working_directory", "WorkDir"},
    }};
}

/// Sorted by name.
inline constexpr std::array<JobField, 128> job_fields = list_job_fields();

static_assert(std::ranges::is_sorted(job_fields, {}, &JobField::name));

/// Null if scripts have no such field.
constexpr const JobField* find_job_field(std::string_view name) {
    const auto* found = std::ranges::lower_bound(job_fields, name, {}, &JobField::name);
    return found != job_fields.end() && found->name == name ? found : nullptr;
}

} // namespace sluarun
