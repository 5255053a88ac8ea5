# Example Prometheus alerts on the metrics of `sluarun status --prometheus`. What heals by itself
# alerts only once it has had the time to.
groups:
  - name: sluarun
    rules:
      # Only the controller that is in control has a supervisor. With several clusters in one
      # Prometheus, write "max by (cluster)".
      - alert: SluarunDown
        expr: max(sluarun_up) == 0 or absent(sluarun_up)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No supervisor answers, so no job that needs a network can start.
          description: Run `sluarun doctor` on the controller.

      - alert: SluarunOutage
        expr: sluarun_outage == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The fabric has been away for five minutes, and jobs are waiting.
          description: They begin to fail when `patience` has run out. `sluarun status` has the cause.

      - alert: SluarunTeardownFails
        expr: sluarun_oldest_failure_age_seconds > 900
        labels: {severity: critical}
        annotations:
          summary: A teardown has been failing for 15 minutes, and its nodes are drained.
          description: "`sluarun status` has the cause."

      - alert: SluarunSetupsFail
        expr: sluarun_consecutive_setup_failures >= 5
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The last {{ $value }} setups have failed.
          description: "`sluarun history` has the jobs and the causes."

      - alert: SluarunPaused
        expr: sluarun_paused == 1
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: Setups and teardowns have been paused for four hours.
          description: "`sluarun resume` ends the pause."

      - alert: SluarunNeedsAnAdmin
        expr: sluarun_problems > sluarun_outage + sluarun_paused + (sluarun_failed_teardowns > bool 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Something is wrong that does not heal by itself, such as a refused edit.
          description: "`sluarun status --check` names it."
