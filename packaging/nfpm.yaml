# The Debian package. `make package` installs into bin/package, and sets the variables.
name: kinetrace
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: video
maintainer: The Kinetrace authors <kinetrace@example.invalid>
description: |
  action recognizer for cameras, which publishes on NATS
  Kinetrace watches cameras, recognises the actions that you taught it, and
  publishes them on NATS. It needs no GPU. This package has the recognizer,
  the trainer and a systemd service.
depends:
  - ${DEPENDS}
  - procps # /bin/kill, for a reload
recommends:
  - ca-certificates
deb:
  compression: xz
  predepends: [adduser]
scripts:
  preinstall: packaging/preinst
  postinstall: packaging/postinst
  preremove: packaging/prerm
  postremove: packaging/postrm

contents:
  - { src: bin/package/bin/*, dst: /usr/bin/, file_info: { mode: 0755 } }
  - { src: bin/package/share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions/, file_info: &public { mode: 0644 } }
  - { src: bin/package/share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions/, file_info: *public }
  - { src: bin/package/share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d/, file_info: *public }
  - { src: bin/package/models/*, dst: /usr/share/kinetrace/models/, file_info: *public }
  - { src: packaging/kinetrace.service, dst: /lib/systemd/system/, file_info: *public }
  - { src: LICENSE, dst: /usr/share/doc/kinetrace/copyright, file_info: *public }
  - { src: internal/web/static/preact/LICENSE, dst: /usr/share/doc/kinetrace/copyright.preact, file_info: *public }
  - { src: docs/*, dst: /usr/share/doc/kinetrace/, file_info: *public }
  - { src: CHANGELOG.md, dst: /usr/share/doc/kinetrace/, file_info: *public }
  - { src: configs/*.yaml, dst: /usr/share/doc/kinetrace/examples/, file_info: *public }

  # A config may hold passwords. systemd reads the environment as root.
  - { dst: /etc/kinetrace, type: dir, file_info: { mode: 0750, group: kinetrace } }
  - { src: configs/cameras.yaml, dst: /etc/kinetrace/cameras.yaml, type: config, file_info: { mode: 0640, group: kinetrace } }
  - { src: packaging/secrets.env, dst: /etc/kinetrace/secrets.env, type: config, file_info: { mode: 0600 } }
