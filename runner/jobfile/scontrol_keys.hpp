// The keys of `scontrol show job`, in the order in which it prints them.
#pragma once

#include <array>
#include <string_view>

namespace sluarun::jobfile {

enum class Printed {
    always,
    if_batch,
    sometimes,
    any_order, // Sometimes, and before or after the key above it.
};

enum class Holds {
    word,
    words,
    anything, // A user's own text, unquoted: it may hold newlines, and what looks like keys.
};

struct ScontrolKey {
    std::string_view name;
    Printed printed;
    Holds holds;
    bool mid_line = false; // The others begin a line, except under `scontrol -o`.
};

constexpr auto list_scontrol_keys() {
    using enum Printed;
    using enum Holds;
    constexpr bool mid_line = true;
    return std::to_array<ScontrolKey>({
        {"JobId", always, word},
        {"ArrayJobId", sometimes, word, mid_line},
        {"ArrayTaskId", sometimes, word, mid_line},
        {"ArrayTaskThrottle", sometimes, word, mid_line},
        {"HetJobId", sometimes, word, mid_line},
        {"HetJobOffset", sometimes, word, mid_line},
        {"JobName", always, anything, mid_line},
        {"HetJobIdSet", sometimes, word},
        {"SLUID", any_order, word},
        {"UserId", always, words},
        {"GroupId", always, words, mid_line},
        {"MCS_label", always, anything, mid_line},
        {"Priority", always, word},
        {"Nice", always, word, mid_line},
        {"Account", always, anything, mid_line},
        {"QOS", always, word, mid_line},
        {"WCKey", sometimes, anything, mid_line},
        {"JobState", always, word},
        {"Reason", always, word, mid_line},
        {"FailedNode", sometimes, word, mid_line},
        {"Dependency", always, word, mid_line},
        {"Requeue", always, word},
        {"Restarts", always, word, mid_line},
        {"BatchFlag", always, word, mid_line},
        {"Reboot", always, word, mid_line},
        {"ExitCode", always, word, mid_line},
        {"DerivedExitCode", sometimes, word},
        {"RunTime", always, word},
        {"TimeLimit", always, word, mid_line},
        {"TimeMin", always, word, mid_line},
        {"SubmitTime", always, words},
        {"EligibleTime", always, words, mid_line},
        {"AccrueTime", sometimes, words},
        {"ResizeTime", sometimes, words},
        {"StartTime", always, words},
        {"EndTime", always, words, mid_line},
        {"Deadline", always, words, mid_line},
        {"CronJob", sometimes, word, mid_line},
        {"CrontabSpec", sometimes, anything, mid_line},
        {"PreemptEligibleTime", sometimes, words},
        {"PreemptTime", sometimes, words, mid_line},
        {"SuspendTime", always, words},
        {"SecsPreSuspend", always, word, mid_line},
        {"LastSchedEval", always, words, mid_line},
        {"Scheduler", sometimes, word, mid_line},
        {"Partition", always, word},
        {"AllocNode:Sid", always, anything, mid_line},
        {"ReqNodeList", always, word},
        {"ExcNodeList", always, word, mid_line},
        {"NodeList", always, word},
        {"SchedNodeList", sometimes, word, mid_line},
        {"BatchFeatures", sometimes, anything},
        {"BatchHost", sometimes, word, mid_line},
        {"StepMgrEnabled", sometimes, word},
        {"FedOrigin", sometimes, word},
        {"FedViableSiblings", sometimes, word, mid_line},
        {"FedActiveSiblings", sometimes, word, mid_line},
        {"NumNodes", always, word},
        {"NumCPUs", always, word, mid_line},
        {"NumTasks", always, word, mid_line},
        {"CPUs/Task", always, word, mid_line},
        {"ReqB:S:C:T", always, word, mid_line},
        {"TRES", sometimes, word},
        {"ReqTRES", sometimes, word},
        {"AllocTRES", sometimes, word},
        {"Socks/Node", always, word},
        {"NtasksPerN:B:S:C", always, word, mid_line},
        {"CoreSpec", sometimes, word, mid_line},
        {"ThreadSpec", sometimes, word, mid_line},
        {"JOB_GRES", sometimes, words},
        {"MinCPUsNode", always, word},
        {"MinMemoryCPU", sometimes, word, mid_line},
        {"MinMemoryNode", sometimes, word, mid_line},
        {"MinTmpDiskNode", always, word, mid_line},
        {"Features", always, anything},
        {"DelayBoot", always, word, mid_line},
        {"ClusterFeatures", sometimes, anything},
        {"Prefer", sometimes, anything},
        {"Reservation", sometimes, words},
        {"OverSubscribe", always, word},
        {"Exclusive", sometimes, word, mid_line},
        {"Contiguous", always, word, mid_line},
        {"Licenses", always, word, mid_line},
        {"LicensesAlloc", sometimes, word, mid_line},
        {"Network", always, anything, mid_line},
        {"Command", always, anything},
        {"SubmitLine", sometimes, anything},
        {"WorkDir", always, anything},
        {"SegmentSize", sometimes, word},
        {"AdminComment", sometimes, anything},
        {"SystemComment", sometimes, anything},
        {"Comment", sometimes, anything},
        {"Extra", sometimes, anything},
        {"StdErr", if_batch, anything},
        {"StdIn", if_batch, anything},
        {"StdOut", if_batch, anything},
        {"Switches", sometimes, word},
        {"BurstBuffer", any_order, anything},
        {"BurstBufferState", any_order, anything},
        {"CPU_min_freq", any_order, word, mid_line},
        {"CPU_max_freq", any_order, word, mid_line},
        {"Governor", any_order, word, mid_line},
        {"Power", any_order, word},
        {"GresAllowTaskSharing", any_order, word},
        {"GresEnforceBind", any_order, word},
        {"GresOneTaskPerSharing", any_order, word},
        {"KillOInInvalidDependent", any_order, word},
        {"SpreadJob", any_order, word},
        {"OOMKillStep", any_order, word},
        {"CpusPerTres", any_order, word},
        {"MemPerTres", any_order, word},
        {"TresBind", any_order, word},
        {"TresFreq", any_order, word},
        {"TresPerJob", any_order, word},
        {"TresPerNode", any_order, word},
        {"TresPerSocket", any_order, word},
        {"TresPerTask", any_order, word},
        {"MailUser", any_order, anything},
        {"MailType", any_order, word, mid_line},
        {"NtasksPerTRES", any_order, word},
        {"ContainerType", any_order, word},
        {"Container", any_order, anything, mid_line},
        {"ContainerID", any_order, anything, mid_line},
        {"Runtime", any_order, word, mid_line},
        {"SELinuxContext", any_order, anything},
        {"ResvPorts", any_order, word},
    });
}

inline constexpr auto scontrol_keys = list_scontrol_keys();

} // namespace sluarun::jobfile
