# Run with: sluarun test --strict test.yaml
resources: resources.yaml
requests: ["qpu:2[shots=50]"]
settings: {timeout: 5}
mock:
  commands:
    - {match: "'qpuctl' 'open' *", output: "session-7\n"}
    - {match: "'qpuctl' *"}

cases:
  - name: a job gets a session, which is closed after it
    expect:
      commands:
        - "'qpuctl' 'ping' 'east'"
        - "'qpuctl' 'ping' 'west'"
        - "'qpuctl' 'open' 'east' 's*' '2' '50'"
        - "'qpuctl' 'attach' 'session-7' '*'"
        - "'qpuctl' 'detach' 'session-7'"
        - "'qpuctl' 'close' 's*'"

  - name: an argument that is no number is rejected
    requests: ["qpu:1[shots=$(id)]"]
    expect:
      job: failed
      output: ["the only argument is shots, *"]

  - name: a device that does not answer is passed over
    mock:
      commands:
        - {match: "'qpuctl' 'ping' 'east'", status: 1}
    expect:
      commands: ["*'ping'*", "*'ping'*", "*'open' 'west' *", "*'attach'*", "*'detach'*", "*'close'*"]

  - name: a session whose opening hangs is closed
    settings: {timeout: 2}
    mock:
      commands:
        - {match: "'qpuctl' 'open' *", hang: true}
    expect:
      job: failed
      commands: ["*'ping'*", "*'ping'*", "*'open'*", "'qpuctl' 'close' 's*'"]

  - name: a node that keeps the session is drained
    mock:
      commands:
        - {match: "'qpuctl' 'detach' *", status: 1}
    expect:
      nodes: drained
