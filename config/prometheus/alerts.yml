groups:
  - name: bootfarm
    rules:
      # A campaign with injected faults is meant to be rejected. The last value is kept for a
      # while, since a farm that has decided exits.
      - alert: BootfarmGateRejected
        expr: >
          last_over_time(bootfarm_gate_decision{decision="reject"}[15m]) == 1
          and on (instance, profile) last_over_time(bootfarm_campaign_info{faults=""}[15m])
        labels:
          severity: critical
        annotations:
          summary: "The gate rejects {{ $labels.profile }}; see bootfarm report"

      # A farm that was killed leaves its last word, that it is running.
      - alert: BootfarmCampaignStalled
        expr: >
          last_over_time(bootfarm_campaign_running[12h]) == 1
          unless on (instance, profile)
          sum by (instance, profile) (increase(bootfarm_runs_total{verdict!="error"}[15m])) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "No run of {{ $labels.profile }} has ended for 15 minutes; try bootfarm resume"

      - alert: BootfarmHostErrors
        expr: increase(bootfarm_runs_total{verdict="error"}[15m]) >= 3
        labels:
          severity: warning
        annotations:
          summary: "The host keeps spoiling runs of {{ $labels.profile }}; check its memory and disk"

      # The mean of the last half hour, against that of the three hours before.
      - alert: BootfarmBootTimeCreeping
        expr: >
          rate(bootfarm_time_to_result_seconds_sum[30m])
            / rate(bootfarm_time_to_result_seconds_count[30m])
          > 1.2 * rate(bootfarm_time_to_result_seconds_sum[3h] offset 30m)
            / rate(bootfarm_time_to_result_seconds_count[3h] offset 30m)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.profile }} boots over a fifth slower than earlier; check the host's load"
