# The recognizer's config: recognizer run --config cameras.yaml
#
# Only a bundle and each camera's source are needed. Relative paths start at this
# file's folder. Changes to the cameras and their bundles apply while it runs.
#
# A source, user, password, token, key, node or NATS url may hold ${NAME}, which is
# an environment variable, or ${file:PATH}, which is a file's text. $${ is a plain ${.

# What "trainer train" wrote, for cameras that name no bundle. --bundle overrides it.
bundle: actions.bundle

# When a label's events start, on every camera whose bundle has the label.
labels:
  waving:
    # From 0 to 1. At 0.5 it is as trained; a higher one misses less, and raises more false
    # events. "trainer eval" shows both for each step. --sensitivity overrides it.
    sensitivity: 0.5

cameras:
  # The name is in every message. Without one, cameras are camera1, camera2 and so on.
  - name: door
    # An rtsp, rtsps, http, https or rtmp URL, a local camera's number or device, or a file.
    source: rtsp://door.example:554/stream2
    # The login may be in the URL instead. Here it needs no percent-encoding.
    user: viewer
    password: ${DOOR_PASSWORD}

  - name: hall
    source: rtsp://viewer:${file:hall.password}@hall.example/stream2
    bundle: actions.bundle
    # How RTSP's pictures travel: tcp or udp.
    transport: tcp
    # For connecting, and for each picture after the first, which gets 22 s more.
    timeout: 5s
    # Degrees by which to turn the picture clockwise, before zones and masks apply.
    rotate: 0
    # Pictures that are the same in every bit for this long are a frozen camera.
    frozen_after: 2m
    # Keep a snapshot and a clip of each event, to play and correct on the web page.
    record: false
    # Each zone is cropped, scaled and classified apart, and costs as much as a
    # camera's analysis. Corners are [x, y] in fractions, from the top left.
    zones:
      - name: stairs
        polygon: [[0, 0.2], [0.5, 0.2], [0.5, 1], [0, 1]]
      - name: lift
        polygon: [[0.5, 0], [1, 0], [1, 1], [0.6, 1]]
    # Motion in these polygons is ignored: a screen, a window, the camera's clock.
    masks:
      - [[0.8, 0], [1, 0], [1, 0.1], [0.8, 0.1]]
    # These keys override those at the top of the file, where all three may be given too.
    labels:
      waving:
        sensitivity: 0.6
        # The probability above which a window speaks for the label. The default follows the sensitivity.
        threshold: 0.7
        # How long the action must go on before its event starts. It is for actions that last: a
        # fall is over in about a second, so leave it at 0s for one. "recognizer check" warns of too long a time.
        min_duration: 0s

  - name: yard
    source: https://yard.example/snapshot.jpg
    # A camera that signs its own certificate needs one of these: a PEM file with its
    # authority or the certificate itself, or the SHA-256 that its error prints.
    ca_file: ""
    fingerprint: 5d1c0e3a7b9f24680acebdf13579e2d4c6b8a09f1e3d5c7b9a8f6e4d2c0b1a39
    # How often a second to ask a URL that gives one picture. This key is also the
    # rate of a raw video without timing, and of a local camera.
    fps: 15

  - name: desk
    source: /dev/video0
    # For a local camera. Without them, and without fps, the driver chooses.
    size: 640x360
    format: mjpeg

# The rest is read once, at the start. The values shown are the defaults.

# The outbox, and the embedded server's events. Each recognizer needs its own.
# The default is ~/.local/state/kinetrace.
state_dir: ""

# docs/nats.md explains these.
nats:
  # Empty: an embedded server. Otherwise such as tls://nats.example:4222.
  url: ""
  prefix: actions
  # One kind of login at the most.
  user: ""
  password: ""
  token: ""
  nkey_file: ""
  credentials_file: ""
  tls:
    ca_file: ""
    cert_file: ""
    key_file: ""
  # The embedded server's address. Empty: 127.0.0.1:4222, or a free port if that is taken.
  listen: ""
  core_only: false
  outbox_megabytes: 64
  retention: 720h
  stream_megabytes: 1024
  # 0: one copy or, for a fleet on a cluster, three.
  replicas: 0

# docs/fleet.md explains these.
fleet:
  # With a name, a run is a node of that fleet, and runs a share of its cameras.
  # Those in this file reach the fleet through "recognizer fleet apply".
  name: ""
  # The secret, of 16 characters or more, with which the fleet's cameras are
  # stored. Empty: the environment variable KINETRACE_FLEET_KEY.
  key: ""
  # This node's name. Empty: the host's, and four digits that tell state folders apart.
  node: ""
  # The most cameras that this node runs. 0: 16 for each core.
  capacity: 0
  # After 11 s without NATS: watch on, and mark what another node may decide too; or stop.
  when_cut_off: watch

http:
  # For the web page, /metrics, /healthz and /readyz. Empty: 127.0.0.1:8420, or a free port if that is taken.
  listen: ""
  # PEM files that turn TLS on.
  cert_file: ""
  key_file: ""

# docs/web.md explains these.
web:
  # What users sign in with, such as ${PAGE_TOKEN}. Any address but loopback needs one.
  # Empty: one is made, kept in the state folder, and logged in a link that signs in.
  token: ""
  upload_megabytes: 500
  # For the page's events and their clips. Examples are kept for ever.
  retention:
    max_age: 168h
    max_megabytes: 1000

log:
  # debug, info, warn or error.
  level: info
  # text or json.
  format: text
