# Two replicas behind a proxy, on one PostgreSQL. docs/guide/deployment.md explains it.
#
#   POSTGRES_PASSWORD=$(openssl rand -hex 16) docker compose up --build

services:
  proxy:
    image: caddy:2-alpine
    restart: unless-stopped
    environment:
      SITE: ${SITE:-:80} # a host name here gets a certificate, and needs PORT=80
    ports:
      - ${PORT:-8000}:80
      - ${TLS_PORT:-443}:443
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [outside, inside]
    depends_on:
      phiscope: { condition: service_healthy }

  phiscope:
    build: .
    restart: unless-stopped
    deploy:
      replicas: 2
    environment:
      PHISCOPE_DATABASE: postgresql://phiscope:${POSTGRES_PASSWORD:?choose a password}@database/phiscope
      PHISCOPE_PUBLIC_URL: ${PHISCOPE_PUBLIC_URL:-}
      PHISCOPE_WORKERS: ${PHISCOPE_WORKERS:-3}
      FORWARDED_ALLOW_IPS: "*" # only the proxy can reach a replica
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 4g
    pids_limit: 512
    networks: [inside]
    depends_on:
      database: { condition: service_healthy }

  database:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: phiscope
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes:
      - database:/var/lib/postgresql/data
    networks: [inside]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=phiscope]
      interval: 5s
      retries: 12

networks:
  outside:
  inside:
    internal: true # a replica has no way out to the internet

volumes:
  database:
  certificates:
