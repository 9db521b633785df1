# A recognizer and a NATS server. Put your bundle beside this file, list your
# cameras in cameras.yaml, and write the secrets to .env; docs/install.md shows how.
name: kinetrace

services:
  nats:
    image: nats:2.12-alpine
    command: [--config, /nats.conf]
    configs: [{source: nats, target: /nats.conf}]
    volumes: ["nats:/data"]
    ports: ["127.0.0.1:4222:4222"]
    restart: unless-stopped

  recognizer:
    build: {context: ../.., args: [KINETRACE_MODELS_URL]}
    command: [run, --config, /site/cameras.yaml]
    env_file: .env
    # A folder, and not single files, so that a changed config or bundle is noticed.
    volumes: [".:/site:ro", "state:/var/lib/kinetrace"]
    ports: ["127.0.0.1:8420:8420"]
    depends_on: [nats]
    restart: unless-stopped
    stop_grace_period: 30s
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

configs:
  nats:
    content: |
      # A recognizer deletes its copy of an event once it is acknowledged, so the server must sync first.
      jetstream { store_dir: /data, sync_interval: always }
      authorization { token: "${NATS_TOKEN:?write it to .env}" }

volumes:
  nats:
  state:
