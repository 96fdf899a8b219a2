# Prometheus and Grafana for a farm on this host. This file passes `docker-compose config`, but its
# containers have not been started: see docs/monitoring.md.
# Both share the host's network, so that everything can stay on loopback.
services:
  prometheus:
    image: prom/prometheus:v2.53.0
    network_mode: host
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9091
    volumes:
      - ../config/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
  grafana:
    image: grafana/grafana:11.6.0
    network_mode: host
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      # Everyone on this host may look, and there is no admin whose password is known to all.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
    volumes:
      - ./provisioning:/etc/grafana/provisioning:ro
      - ./dashboards:/var/lib/grafana/dashboards:ro
volumes:
  prometheus:
