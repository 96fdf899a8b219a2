rule_files:
  - ../../config/prometheus/alerts.yml

tests:
  - name: a reject alerts, unless faults were injected
    interval: 1m
    input_series:
      - {series: 'bootfarm_gate_decision{profile="a",decision="reject"}', values: 0 0 1}
      - {series: 'bootfarm_campaign_info{profile="a"}', values: 1 1 1}
      - {series: 'bootfarm_gate_decision{profile="b",decision="reject"}', values: 1 1 1}
      - {series: 'bootfarm_campaign_info{profile="b",faults="panic"}', values: 1 1 1}
    alert_rule_test:
      - {eval_time: 1m, alertname: BootfarmGateRejected}
      - eval_time: 12m
        alertname: BootfarmGateRejected
        exp_alerts:
          - exp_labels: {profile: a, decision: reject, severity: critical}
            exp_annotations: {summary: The gate rejects a; see bootfarm report}

  - name: a killed farm is stalled, and a finished or busy one is not
    interval: 1m
    input_series:
      - {series: 'bootfarm_campaign_running{profile="killed"}', values: 1x10}
      - {series: 'bootfarm_runs_total{profile="killed",verdict="pass"}', values: 0+9x10}
      - {series: 'bootfarm_campaign_running{profile="done"}', values: 1x9 0}
      - {series: 'bootfarm_runs_total{profile="done",verdict="pass"}', values: 0+9x10}
      - {series: 'bootfarm_campaign_running{profile="busy"}', values: 1x60}
      - {series: 'bootfarm_runs_total{profile="busy",verdict="pass"}', values: 0+9x60}
    alert_rule_test:
      - {eval_time: 20m, alertname: BootfarmCampaignStalled}
      - eval_time: 45m
        alertname: BootfarmCampaignStalled
        exp_alerts:
          - exp_labels: {profile: killed, severity: critical}
            exp_annotations:
              summary: No run of killed has ended for 15 minutes; try bootfarm resume

  - name: one error is no alert, and several are
    interval: 1m
    input_series:
      - {series: 'bootfarm_runs_total{profile="a",verdict="error"}', values: 0x5 1x20 2+1x9}
    alert_rule_test:
      - {eval_time: 15m, alertname: BootfarmHostErrors}
      - eval_time: 33m
        alertname: BootfarmHostErrors
        exp_alerts:
          - exp_labels: {profile: a, verdict: error, severity: warning}
            exp_annotations: {summary: The host keeps spoiling runs of a; check its memory and disk}

  - name: boots grow from 1 s to 2 s after three hours
    interval: 1m
    input_series:
      - {series: 'bootfarm_time_to_result_seconds_count{profile="a"}', values: 0+10x240}
      - {series: 'bootfarm_time_to_result_seconds_sum{profile="a"}', values: 0+10x180 1820+20x59}
    alert_rule_test:
      - {eval_time: 180m, alertname: BootfarmBootTimeCreeping}
      - eval_time: 215m
        alertname: BootfarmBootTimeCreeping
        exp_alerts:
          - exp_labels: {profile: a, severity: warning}
            exp_annotations:
              summary: a boots over a fifth slower than earlier; check the host's load
