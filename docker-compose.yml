# docker compose up --scale worker=4
# docs/deployment.md shows how to submit a job.

x-bnfarm: &bnfarm
  image: bnfarm:local
  # It is built only if it is missing. Each build would make a new image, and so new containers.
  pull_policy: never
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-member: &member
  BNFARM_FARM: coordinator:7439
  BNFARM_TOKEN_FILE: /token/token

x-probe: &probe
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 60s

services:
  coordinator:
    <<: *bnfarm
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args:
        BASE: ${BNFARM_BASE:-python:3.13-slim}
    command:
      - serve
      - --listen=0.0.0.0:7439
      - --dashboard=0.0.0.0:7440
      - --metrics=0.0.0.0:7441
      - --state=/state
      - --share-token=/token/token
    environment:
      <<: *member
      BNFARM_DASHBOARD_ADDRESS: 127.0.0.1:${BNFARM_DASHBOARD_PORT:-7440}
    ports:
      - 127.0.0.1:${BNFARM_PORT:-7439}:7439
      - 127.0.0.1:${BNFARM_DASHBOARD_PORT:-7440}:7440
    volumes:
      - state:/state
      - token:/token
    healthcheck:
      <<: *probe
      test: [CMD, bnfarm, health]
    restart: unless-stopped

  worker:
    <<: *bnfarm
    command: [worker, --health-file=/tmp/health]
    environment: *member
    volumes:
      - token:/token:ro
    depends_on: [coordinator]
    healthcheck:
      <<: *probe
      test: [CMD, bnfarm, health, --health-file=/tmp/health, --joined]
    restart: unless-stopped

  # docker compose run --rm client learn cases.csv
  client:
    <<: *bnfarm
    profiles: [client]
    environment: *member
    working_dir: /data
    volumes:
      - token:/token:ro
      - ${BNFARM_DATA:-.}:/data:ro

volumes:
  state:
  token:
