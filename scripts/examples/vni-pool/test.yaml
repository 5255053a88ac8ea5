# Run with: sluarun test --strict test.yaml
# The format is in sluarun-test(5). There is no mock: each case has a real pool in a new folder.
environment:
  VNI_POOL_DIR: ${SCRATCH}/pool

cases:
  - name: a job gets the first VNI, its steps see it, and its teardown frees it
    expect:
      jobinfo: {vni: 1024}
      env: {FABRIC_VNI: 1024}
      output: [freed vni 1024]

  - name: the teardown of an unknown run changes nothing
    call: slurm_switch_job_complete
    jobinfo: {vni: 1024}
    expect: {trace: []}

  - name: no awkward life loses a VNI
    drill: true
