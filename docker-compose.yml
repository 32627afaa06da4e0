# Sluice on one host. docs/deploy.md says how to make the .env file that holds the secrets.
name: sluice

x-stores: &stores
  SLUICE_DATABASE_URL: postgres://sluice:${POSTGRES_PASSWORD:?see docs/deploy.md}@postgres:5432/sluice?sslmode=disable
  SLUICE_REDIS_URL: redis://:${REDIS_PASSWORD:?see docs/deploy.md}@redis:6379
  SLUICE_KAFKA_BROKERS: kafka:9092

x-settings: &settings
  <<: *stores
  SLUICE_OPS_LISTEN: ":9090"
  # A setting without a value takes the one in .env, if there is one.
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_EXPORTER_OTLP_HEADERS:
  OTEL_TRACES_SAMPLER:
  OTEL_TRACES_SAMPLER_ARG:

x-program: &program
  build: { context: ., args: [VERSION] }
  read_only: true
  cap_drop: [ALL]

x-service: &service
  <<: *program
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/readyz"]
    interval: 3s
    start_period: 30s

services:
  nginx:
    image: nginx:1.28.0-alpine
    restart: unless-stopped
    ports: ["8080:80"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/sluice.template:ro"]
    command:
      - sh
      - -ec
      - |
        cd /etc/nginx
        touch sluice-deny.conf
        sed -e s/127.0.0.1:8080/ingest:8080/ -e /127.0.0.1:8090/d -e s/127.0.0.1:8082/notifier:8082/ sluice.template > sluice.conf
        exec nginx -c /etc/nginx/sluice.conf -g 'daemon off;'
    depends_on:
      ingest: { condition: service_healthy, restart: true }
      notifier: { condition: service_healthy, restart: true }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:80/v1/openapi.yaml"]
      interval: 5s

  ingest:
    <<: *service
    command: [ingest]
    environment:
      <<: *settings
      SLUICE_LISTEN: ":8080"
      SLUICE_SECRET: ${SLUICE_SECRET:?see docs/deploy.md}
      SLUICE_JWT_SECRET:
      SLUICE_JWKS_URL:
      SLUICE_JWT_ISSUER:
      SLUICE_JWT_AUDIENCE:
      SLUICE_GUESTS:
      SLUICE_CORS_ORIGINS:
      # Ingest has no published port, so only containers of this file can reach it.
      SLUICE_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16

  consumer:
    <<: *service
    command: [consumer]
    environment: *settings

  notifier:
    <<: *service
    command: [notifier]
    environment:
      <<: *settings
      SLUICE_LISTEN: ":8082"
      SLUICE_CORS_ORIGINS:
      SLUICE_SECRET: ${SLUICE_SECRET:?see docs/deploy.md}

  admin:
    <<: *service
    command: [sluice, admin]
    ports: ["127.0.0.1:8081:8081"]
    environment:
      <<: *settings
      SLUICE_LISTEN: ":8081"
      SLUICE_SECRET: ${SLUICE_SECRET:?see docs/deploy.md}
      SLUICE_ADMIN_TOKEN: ${SLUICE_ADMIN_TOKEN:?see docs/deploy.md}
      SLUICE_SHOP_TOKEN:
      SLUICE_VIEWER_TOKEN:

  migrate:
    <<: *program
    command: [sluice, migrate]
    environment: *stores
    depends_on:
      postgres: { condition: service_healthy }
      kafka: { condition: service_healthy }

  postgres:
    image: postgres:17.6-alpine
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: sluice
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deploy.md}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, sluice]
      interval: 2s
      retries: 30

  # It has no volume: Sluice rebuilds all that Redis holds.
  redis:
    image: redis:7.4.5-alpine
    restart: unless-stopped
    command: [redis-server, --port, "6379", --save, "", --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD:?see docs/deploy.md}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see docs/deploy.md}
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep PONG"]
      interval: 2s
      retries: 30

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_INTER_BROKER_LISTENER_NAME: PLAINTEXT
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # With no replica, only the disk keeps an accepted order through a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      # Kafka's own tools would start a JVM for each check.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/kafka/9092"]
      interval: 2s
      retries: 60

  # Neither of the next two has a login, so their ports must stay on loopback.
  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    restart: unless-stopped
    cap_drop: [ALL]
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 5s
      start_period: 1m

  grafana:
    image: grafana/grafana:12.3.1
    profiles: [monitoring]
    restart: unless-stopped
    cap_drop: [ALL]
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["./deploy/grafana:/etc/grafana:ro"]
    depends_on:
      prometheus: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 5s
      start_period: 1m

volumes:
  postgres:
  kafka:
  prometheus:
