# Both images must be the same Debian release: the programs link the OpenCV and
# XNNPACK of the first and load those of the second.
ARG BUILD_IMAGE=golang:1.26-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY scripts/setup.sh scripts/
RUN scripts/setup.sh build package
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# Git's history is not copied, so `make image` passes the version.
ARG VERSION
RUN make install PREFIX=/out && packaging/depends.sh /out/bin/* > /out/depends
ARG KINETRACE_MODELS_URL
RUN packaging/models.sh /out/bin/recognizer /out/models

FROM ${RUNTIME_IMAGE}
COPY --from=build /out/depends /tmp/
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get satisfy -y --no-install-recommends "$(cat /tmp/depends)" ca-certificates curl \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* /tmp/depends \
 && useradd --uid 10001 --user-group --groups video --home-dir /var/lib/kinetrace kinetrace \
 && install -d -o kinetrace -g kinetrace /var/lib/kinetrace
COPY --from=build /out/bin/ /usr/local/bin/
COPY --from=build /out/models/ /usr/share/kinetrace/models/
COPY --from=build /src/LICENSE /usr/share/doc/kinetrace/
USER 10001
ENV HOME=/var/lib/kinetrace STATE_DIRECTORY=/var/lib/kinetrace HEALTH_URL=http://127.0.0.1:8420/healthz
WORKDIR /var/lib/kinetrace
VOLUME /var/lib/kinetrace
# With TLS, the certificate is for another name than loopback. Nothing secret is sent.
HEALTHCHECK --interval=15s --timeout=5s --start-period=15s \
  CMD curl --fail --silent --show-error --insecure --noproxy '*' --max-time 4 "$HEALTH_URL" || exit 1
ENTRYPOINT ["recognizer"]
CMD ["--help"]
