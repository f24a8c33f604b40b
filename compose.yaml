# UNTESTED: this has never been run. It serves a store in PostgreSQL, at http://127.0.0.1:8420.
#
#   POSTGRES_PASSWORD=... HITHERTO_TOKEN=... docker compose up

services:
  hitherto:
    build: .
    command: [serve, "postgresql://app@postgres/memory", --host, 0.0.0.0]
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?set a password}
      HITHERTO_TOKEN: ${HITHERTO_TOKEN:?set the token that clients must send}
    ports:
      - 127.0.0.1:8420:8420
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped

  postgres:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: app
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set a password}
      POSTGRES_DB: memory
      POSTGRES_INITDB_ARGS: --data-checksums
    configs:
      - source: pgvector
        target: /docker-entrypoint-initdb.d/pgvector.sql
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, app, --dbname, memory]
      interval: 2s
      retries: 30
    restart: unless-stopped

configs:
  pgvector:
    content: CREATE EXTENSION vector;

volumes:
  data:
