# configs/cameras.yaml explains every key. Each ${NAME} comes from .env.
bundle: actions.bundle

cameras:
  - name: door
    source: rtsp://door.example:554/stream2
    user: viewer
    password: ${DOOR_PASSWORD}

nats:
  url: nats://nats:4222
  token: ${NATS_TOKEN}

http:
  listen: 0.0.0.0:8420

web:
  token: ${WEB_TOKEN}
