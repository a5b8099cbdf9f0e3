# alertyG alone:                     docker compose -f compose.example.yml up
# With Prometheus and Alertmanager:  docker compose -f compose.example.yml --profile monitoring up
name: alertyg

services:
  alertyg:
    build: .
    ports:
      - "7313:7313"
    volumes:
      - ./config.toml:/etc/alertyg/config.toml:ro
      - alertyg-data:/var/lib/alertyg
    healthcheck:
      test:
        - CMD
        - node
        - -e
        - 'fetch("http://127.0.0.1:7313/health").then((response) => process.exit(response.ok ? 0 : 1))'
      interval: 10s
      timeout: 5s
      start_period: 10s
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  alertmanager:
    profiles: [monitoring]
    image: prom/alertmanager:v0.34.0
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.external-url=http://localhost:9093
    ports:
      - "127.0.0.1:9093:9093"
    volumes:
      - ./examples/compose/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager-data:/alertmanager
    depends_on:
      alertyg:
        condition: service_healthy
    restart: unless-stopped

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.external-url=http://localhost:9090
    ports:
      - "127.0.0.1:9090:9090"
    volumes:
      - ./examples/compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./examples/compose/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus-data:/prometheus
    depends_on: [alertmanager]
    restart: unless-stopped

volumes:
  alertyg-data:
  alertmanager-data:
  prometheus-data:
