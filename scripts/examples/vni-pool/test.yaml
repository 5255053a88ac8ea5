# Run with: sluarun test --strict test.yaml
# The format is in sluarun-test(5). Under a mock, no command really runs.
mock:
  commands:
    - match: /bin/echo *

cases:
  - name: a job gets the first VNI, its steps see it, and its teardown frees it
    job: {nodes: "n[1-2]"}
    expect:
      jobinfo: {vni: 1024}
      env: {FABRIC_VNI: 1024}
      commands: ["* create 1024 --nodes 'n[1-2]'", "* delete 1024"]

  - name: a job waits while the pool is empty
    mock:
      empty-pools: [{match: vni, times: 1}]
    expect:
      calls:
        - {function: slurm_switch_job_start, message: all VNIs are in use}
        - {function: slurm_switch_job_start, attempt: 2, code: 0}
        - slurm_switch_step_init
        - slurm_switch_job_complete

  - name: a teardown without a jobinfo finds its VNI
    call: slurm_switch_job_complete
    leases: {vni: 2000}
    expect: {commands: ["* delete 2000"]}

  - name: no awkward life upsets it
    drill: true
