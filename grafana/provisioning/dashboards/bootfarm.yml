apiVersion: 1
providers:
  - name: bootfarm
    folder: bootfarm
    type: file
    options:
      path: /var/lib/grafana/dashboards
