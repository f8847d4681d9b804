# The portal on PostgreSQL and Redis. Put a TLS proxy in front of port 8000: see docs/deployment.md.
x-portal: &portal
  build: .
  restart: unless-stopped
  init: true
  volumes: ["data:/data"]
  environment:
    PORTAL_URL: ${PORTAL_URL:?the https address that users open}
    DATABASE_URL: postgres://portal:${DATABASE_PASSWORD:?letters and digits}@database/portal
    CELERY_BROKER_URL: redis://broker/0
    DATA_DIR: /data
    FILES_DIR: /data/files
    # The portal takes an empty setting as unset.
    SECRET_KEY: ${SECRET_KEY:-}
    TIME_ZONE: ${TIME_ZONE:-}
    JOB_LEASE_SECONDS: ${JOB_LEASE_SECONDS:-}
    WEB_PROCESSES: ${WEB_PROCESSES:-}
    WEB_THREADS: ${WEB_THREADS:-}
    CACHE_MB: ${CACHE_MB:-}
    API_REQUESTS_PER_MINUTE: ${API_REQUESTS_PER_MINUTE:-}
    IDLE_MINUTES: ${IDLE_MINUTES:-}
    REQUIRE_TOTP: ${REQUIRE_TOTP:-}
    OIDC_SERVER_URL: ${OIDC_SERVER_URL:-}
    OIDC_CLIENT_ID: ${OIDC_CLIENT_ID:-}
    OIDC_CLIENT_SECRET: ${OIDC_CLIENT_SECRET:-}
    OIDC_USERNAME_CLAIM: ${OIDC_USERNAME_CLAIM:-}

x-worker: &worker
  <<: *portal
  depends_on:
    web: {condition: service_healthy}  # It creates and upgrades the tables.

services:
  web:
    <<: *portal
    command: [serve, --host, 0.0.0.0, --no-workers]
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      database: {condition: service_healthy}
      broker: {condition: service_started}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/health')"]
      interval: 10s
      start_period: 2m
  short-jobs:
    <<: *worker
    command: [worker, short]
  long-jobs:
    <<: *worker
    command: [worker, long]
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: portal
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?letters and digits}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=localhost, --username=portal]
      interval: 5s
  broker:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]  # Jobs are rows in the database, so Redis may forget.

volumes:
  data:
  database:
