# Run with: sluarun test --strict test.yaml
# The format is in sluarun-test(5). Nothing here reaches a network.
environment:
  PKEY_REST_DIR: /fabric
mock:
  files:
    - {path: /fabric/url, content: "https://fabric.invalid/api\n"}
    - {path: /fabric/token, content: "secret\n"}
    - path: /fabric/partition.json
  modules:
    - {name: socket.http, file: fake-http.lua}
    - {name: socket, calls: [{name: sleep, returns: []}]}

cases:
  - name: a job gets a key, its steps see it, and its teardown frees it
    expect:
      env: {FABRIC_PKEY: "0x*", UCX_IB_PKEY: "0x*"}
      output: ["pkey 0x*", "freed pkey 0x*"]

  - name: a key is found again when the reply to its creation was lost
    mock:
      modules:
        - {name: socket.http, file: fake-http.lua, data: {POST: closed}}
    expect:
      output: ["freed pkey 0x*"]

  - name: a wrong token fails the job and drains nothing
    mock:
      modules:
        - {name: socket.http, file: fake-http.lua, data: {GET: 401}}
    expect:
      job: failed
      calls: [{function: slurm_switch_job_start, message: "*status 401"}]

  - name: a setup that fails half-way is torn down
    mock:
      modules:
        - {name: socket.http, file: fake-http.lua, data: {PUT: 403}}
    expect:
      job: failed
      output: ["freed pkey 0x*"]

  - name: nodes are drained if the manager stays too busy to free their key
    steps: 0
    settings: {retries: 1}
    mock:
      modules:
        - {name: socket.http, file: fake-http.lua, data: {DELETE: 503}}
    expect:
      nodes: drained
      calls:
        - slurm_switch_job_start
        - {function: slurm_switch_job_complete, code: 11}
        - {function: slurm_switch_job_complete, code: 11}
