// One made-up job as scontrol prints it, and the same job as Slurm's JSON.
#pragma once

#include <string>

namespace sluarun::test {

inline const std::string job_text =
    R"(JobId=42 ArrayJobId=40 ArrayTaskId=7 ArrayTaskThrottle=3 JobName=my job
   SLUID=sBR1JB8J1YM400
   UserId=ada(1001) GroupId=lab(2001) MCS_label=N/A
   Priority=900 Nice=-5 Account=physics QOS=normal WCKey=*key
   JobState=RUNNING Reason=Prolog Dependency=(null)
   Requeue=1 Restarts=2 BatchFlag=1 Reboot=0 ExitCode=3:0
   DerivedExitCode=0:9
   RunTime=00:00:07 TimeLimit=1-02:03:00 TimeMin=N/A
   SubmitTime=2026-01-31T23:59:00 EligibleTime=2026-01-31T23:59:01
   AccrueTime=Unknown
   StartTime=2026-02-01T00:00:00 EndTime=2026-02-02T02:03:00 Deadline=N/A
   SuspendTime=None SecsPreSuspend=4 LastSchedEval=2026-02-01T00:00:00 Scheduler=Main
   Partition=gpu AllocNode:Sid=fe80::1:77
   ReqNodeList=n1 ExcNodeList=(null)
   NodeList=n[1-3]
   BatchHost=n1
   NumNodes=3 NumCPUs=12 NumTasks=6 CPUs/Task=2 ReqB:S:C:T=0:0:*:1
   ReqTRES=cpu=12,node=3
   AllocTRES=cpu=12,node=3,gres/gpu=4
   Socks/Node=* NtasksPerN:B:S:C=2:0:*:1 ThreadSpec=2
   JOB_GRES=gpu:4
     Nodes=n[1-2] CPU_IDs=0-3 Mem=6144 GRES=gpu:1(IDX:0)
     Nodes=n3 CPU_IDs=0-3 Mem=6144 GRES=gpu:2(IDX:0-1)
   MinCPUsNode=4 MinMemoryCPU=1.50G MinTmpDiskNode=2T
   Features=fast DelayBoot=00:01:30
   OverSubscribe=NO Exclusive=USER Contiguous=0 Licenses=(null) LicensesAlloc=(null) Network=vni=auto
   Command=/home/ada/run.sh
   WorkDir=/home/ada/my work
   Comment=hello
   StdErr=
   StdIn=/dev/null
   StdOut=/home/ada/out
   Switches=2@00:05:00
   CPU_min_freq=1200000 CPU_max_freq=Highm1 Governor=OnDemand
   MailUser=ada@lab MailType=END,TIME_LIMIT_90
   TresPerJob=gres/gpu:4

)";

inline const std::string job_json = R"json({
  "job_id": 42, "array_job_id": 40, "array_task_id": 7, "array_max_tasks": 3, "name": "my job",
  "step_id": {"sluid": "sBR1JB8J1YM400", "job_id": {"set": true, "infinite": false, "number": 42}},
  "user_name": "ada", "user_id": 1001, "group_id": 2001, "mcs_label": "", "association_id": 0,
  "priority": {"set": true, "infinite": false, "number": 900}, "nice": -5,
  "account": "physics", "qos": "normal", "wckey": "*key",
  "job_state": ["RUNNING"], "state_reason": "Prolog", "state_description": "",
  "requeue": true, "restart_cnt": 2, "batch_flag": true, "reboot": false,
  "exit_code": {"status": ["ERROR"], "return_code": {"set": true, "number": 3}},
  "derived_exit_code": {"status": ["SIGNALED"], "signal": {"id": {"set": true, "number": 9}}},
  "time_limit": {"set": true, "infinite": false, "number": 1563},
  "submit_time": 1769903940, "eligible_time": 1769903941, "start_time": 1769904000,
  "end_time": 1769997780, "pre_sus_time": 4, "last_sched_evaluation": 1769904000,
  "partition": "gpu", "allocating_node": "fe80::1", "required_nodes": "n1", "nodes": "n[1-3]",
  "batch_host": "n1", "node_count": 3, "cpus": 12, "tasks": 6, "cpus_per_task": 2,
  "cores_per_socket": {"set": false, "infinite": false, "number": 0}, "threads_per_core": 1,
  "tres_req_str": "cpu=12,node=3", "tres_alloc_str": "cpu=12,node=3,gres/gpu=4",
  "tasks_per_node": 2, "tasks_per_core": 1, "core_spec": 0, "thread_spec": 2,
  "tasks_per_socket": {"set": false, "infinite": true, "number": 0},
  "gres_detail": ["gpu:1(IDX:0)", "gpu:1(IDX:0)", "gpu:2(IDX:0-1)"],
  "minimum_cpus_per_node": 4, "memory_per_cpu": 1536, "minimum_tmp_disk_per_node": 2097152,
  "memory_per_node": {"set": false, "infinite": false, "number": 0},
  "features": "fast", "delay_boot": 90, "shared": ["user"], "network": "vni=auto",
  "command": "/home/ada/run.sh", "current_working_directory": "/home/ada/my work",
  "comment": "hello", "standard_input": "/dev/null", "standard_output": "/home/ada/out",
  "required_switches": 2, "maximum_switch_wait_time": 300, "cpu_frequency_minimum": 1200000,
  "cpu_frequency_maximum": 2147483652, "cpu_frequency_governor": 2214592512,
  "mail_user": "ada@lab", "mail_type": ["END", "TIME=90%"], "tres_per_job": "gres/gpu:4",
  "extra": "brackets ]} and a quote \" in a string"
})json";

/// What a script must read from both. Every other field is unset.
inline const std::string job_fields_json = R"json({
  "job_id": 42, "array_job_id": 40, "array_task_id": 7, "array_max_tasks": 3, "name": "my job",
  "sluid": "sBR1JB8J1YM400", "user_name": "ada", "user_id": 1001, "group_id": 2001,
  "priority": 900, "nice": 2147483643, "account": "physics", "qos": "normal", "wckey": "*key",
  "job_state": 1, "state_reason": 36, "requeue": 1, "restart_cnt": 2, "batch_flag": 1,
  "exit_code": 768, "derived_ec": 9, "time_limit": 1563, "submit_time": 1769903940,
  "eligible_time": 1769903941, "start_time": 1769904000, "end_time": 1769997780,
  "pre_sus_time": 4, "last_sched_eval": 1769904000, "partition": "gpu", "alloc_node": "fe80::1",
  "req_nodes": "n1", "nodes": "n[1-3]", "batch_host": "n1", "num_nodes": 3, "num_cpus": 12,
  "num_tasks": 6, "cpus_per_task": 2, "cores_per_socket": 65534, "threads_per_core": 1,
  "tres_req_str": "cpu=12,node=3", "tres_alloc_str": "cpu=12,node=3,gres/gpu=4",
  "ntasks_per_node": 2, "ntasks_per_socket": 65535, "ntasks_per_core": 1, "core_spec": 32770,
  "gres_detail_cnt": 3, "gres_detail_str": ["gpu:1(IDX:0)", "gpu:1(IDX:0)", "gpu:2(IDX:0-1)"],
  "pn_min_cpus": 4, "min_mem_per_cpu": 1536, "pn_min_tmp_disk": 2097152, "features": "fast",
  "delay_boot": 90, "exclusive": 2, "network": "vni=auto", "command": "/home/ada/run.sh",
  "work_dir": "/home/ada/my work", "comment": "hello", "std_in": "/dev/null",
  "std_out": "/home/ada/out", "req_switch": 2, "wait4switch": 300, "cpu_freq_min": 1200000,
  "cpu_freq_max": 2147483652, "cpu_freq_gov": 2214592512, "mail_user": "ada@lab",
  "mail_type": 34, "tres_per_job": "gres/gpu:4"
})json";

} // namespace sluarun::test
