# Run with: sluarun test --strict test.yaml
# The format is in sluarun-test(5). Under a mock, no command really runs.
mock:
  commands:
    - match: "'/bin/echo' *"

cases:
  - name: a job's network is created, attached, detached and deleted
    job: {nodes: "n[1-2]", network: "speed=fast"}
    expect:
      jobinfo: {network: "s*"}
      env: {FABRIC_NETWORK: "s*"}
      commands:
        - "* 'create' 's*' '--nodes=n[1-2]' '--options=speed=fast'"
        - "* 'attach' 's*'"
        - "* 'detach' 's*'"
        - "* 'delete' 's*'"

  - name: an odd network is refused before any command runs
    job: {network: "it's; odd"}
    expect: {job: failed, commands: []}

  - name: a failed setup undoes its work
    mock:
      commands:
        - {match: "* 'create' *", status: 1}
    expect:
      job: failed
      commands: ["* 'create' *", "* 'delete' *"]

  - name: a failed setup that cannot undo its work gets a teardown
    mock:
      commands:
        - {match: "*", status: 1, function: slurm_switch_job_start}
    expect:
      job: failed
      calls: [{function: slurm_switch_job_start, ending: exited}, slurm_switch_job_complete]

  - name: a teardown is tried again
    steps: 0
    mock:
      commands:
        - {match: "* 'delete' *", status: 1, times: 1}
    expect:
      commands: ["* 'create' *", "* 'delete' *", "* 'delete' *"]

  - name: a node that cannot be detached is drained
    mock:
      commands:
        - {match: "* 'detach' *", status: 1}
    expect: {nodes: drained}
