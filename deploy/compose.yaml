# Needs HARVESTER_SECRET_KEY and POSTGRES_PASSWORD, in the environment or in deploy/.env.
name: harvester

x-harvester: &harvester
  build: ..
  init: true
  restart: unless-stopped
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  environment:
    HARVESTER_SECRET_KEY: ${HARVESTER_SECRET_KEY:?}
    HARVESTER_DATABASE_URL: postgres://harvester:${POSTGRES_PASSWORD:?}@postgres/harvester
    HARVESTER_BROKER_URL: redis://redis/0
    HARVESTER_URL: ${HARVESTER_URL:-http://localhost:8022}
    HARVESTER_MAIL_URL: ${HARVESTER_MAIL_URL:-}
  volumes: [data:/data]

services:
  web:
    <<: *harvester
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8022:8022"]
  beat:
    <<: *harvester
    command: [beat]
  worker:
    <<: *harvester
    command: [worker]
    shm_size: 3gb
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
