# Needs HARVESTER_SECRET_KEY and POSTGRES_PASSWORD, in the environment or in deploy/.env.
# Every other setting goes into deploy/.env. Put single quotes around a value that holds $ or #.
name: harvester

x-harvester: &harvester
  build: ..
  init: true
  restart: unless-stopped
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  env_file:
    - {path: .env, required: false}
  environment:
    # The volume is mounted here, so another home would be lost with its container.
    HARVESTER_HOME: /data
    HARVESTER_SECRET_KEY: ${HARVESTER_SECRET_KEY:?}
    HARVESTER_DATABASE_URL: ${HARVESTER_DATABASE_URL:-postgres://harvester@postgres/harvester}
    # Not in the URL, where characters such as / would have to be escaped.
    PGPASSWORD: ${POSTGRES_PASSWORD:?}
    HARVESTER_BROKER_URL: ${HARVESTER_BROKER_URL:-redis://redis/0}
    HARVESTER_URL: ${HARVESTER_URL:-http://localhost:8022}
    HARVESTER_MAIL_URL: ${HARVESTER_MAIL_URL:-}
    # nginx on this machine arrives from an address that Docker chooses, and the port is closed to other machines.
    HARVESTER_TRUSTED_PROXY: ${HARVESTER_TRUSTED_PROXY:-*}
  volumes: [data:/data]

services:
  web:
    <<: *harvester
    command: [web, --host, 0.0.0.0]
    # Before you open this to other machines, name your proxy in HARVESTER_TRUSTED_PROXY.
    ports: ["127.0.0.1:8022:8022"]
  beat:
    <<: *harvester
    command: [beat]
  worker:
    <<: *harvester
    command: [worker]
    shm_size: 3gb
    # Docker's own profile forbids the namespaces that Chromium's sandbox is made of.
    security_opt: [seccomp=seccomp.json]
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: harvester
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, harvester]
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  data:
  database:
