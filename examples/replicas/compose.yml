# Two replicas on one Redis, with an Alertmanager that posts to whichever is up:
#   REDIS_PASSWORD=… ADMIN_TOKEN=… docker compose -f examples/replicas/compose.yml up
# The password goes into a URL, so use letters and digits, as from "openssl rand -hex 16".
name: alertyg-replicas

services:
  alertyg:
    build: ../..
    # Docker's DNS resolves the name "alertyg" to the addresses of the running replicas.
    deploy:
      replicas: 2
    ports:
      - "127.0.0.1:7313-7314:7313"
    environment:
      REDIS_URL: redis://:${REDIS_PASSWORD:?set a password for Redis}@redis:6379
      ADMIN_TOKEN: ${ADMIN_TOKEN:?set a token for the console}
    volumes:
      - ./config.toml:/etc/alertyg/config.toml:ro
    healthcheck:
      test:
        - CMD
        - node
        - -e
        - 'fetch("http://127.0.0.1:7313/health").then((response) => process.exit(response.ok ? 0 : 1))'
      interval: 10s
      timeout: 5s
      start_period: 10s
    depends_on: [redis]
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  redis:
    image: redis:8
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?set a password for Redis}
    volumes:
      - redis-data:/data
    restart: unless-stopped

  alertmanager:
    image: prom/alertmanager:v0.34.0
    ports:
      - "127.0.0.1:9093:9093"
    volumes:
      - ../compose/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager-data:/alertmanager
    depends_on:
      alertyg:
        condition: service_healthy
    restart: unless-stopped

volumes:
  redis-data:
  alertmanager-data:
