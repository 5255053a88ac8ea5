# Run with: sluarun test --strict test.yaml
# The format is in sluarun-test(5). Nothing here reaches a network.
environment: {UFM_CONFIG: ufm.yaml}
job: {nodes: "n[1-2]"}
mock:
  http:
    - {match: "GET */app/ufm_version"}
    - {match: "POST *"}
    - {match: "DELETE *"}
    - match: "GET */resources/pkeys?*"
      function: slurm_switch_job_complete
      body: {"0x1000": {partition: "slurm_${JOB_ID}_${SLUID}"}}
    - match: "GET */resources/pkeys?*"
      body: {"0x7fff": {partition: management}}

cases:
  - name: a job's ports are in a partition until its teardown
    expect:
      jobinfo: {pkey: "0x1000"}
      trace:
        - lease pkey
        - http GET *
        - http POST */pkeys/add *"slurm_${JOB_ID}_${SLUID}"*
        - http POST */pkeys/ *0b71*0b72*0b73*
        - http GET *
        - http DELETE */pkeys/0x1000

  - name: a setup that fails half-way is torn down
    mock:
      http:
        - {match: "POST */pkeys/ *", status: 400}
    expect:
      job: failed
      warnings: [setup-error]
      trace: [lease pkey, "http GET *", "http POST *", "http POST *", "http GET */ufm_version",
              "http GET *", "http DELETE */pkeys/0x1000"]

  - name: nodes are drained while they may still be in a partition
    mock:
      http:
        - {match: "DELETE *", error: the connection was reset}
    expect: {nodes: drained}
