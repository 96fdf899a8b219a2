# For a campaign on several machines. Put the campaign's folder into `files`.
global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # `bootfarm report --follow`, which alone knows the campaign's bound and decision.
  - job_name: bootfarm
    static_configs:
      - targets: ["127.0.0.1:9464"]

  - job_name: bootfarm-shards
    file_sd_configs:
      - files: [/shared/runs/tonight/*.target.json]
    metric_relabel_configs:
      # Under a profile of its own, which the dashboard leaves out of its sums.
      - source_labels: [profile, shard]
        separator: /shard-
        target_label: profile
      # Of many shards, one may well reject by chance.
      - source_labels: [__name__]
        regex: bootfarm_(gate|pass_probability)_.*
        action: drop
