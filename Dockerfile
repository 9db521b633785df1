# Both images must be the same Debian release: the programs link the OpenCV of
# the first and load that of the second.
ARG BUILD_IMAGE=golang:1.26-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY scripts/setup.sh scripts/
RUN scripts/setup.sh build
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# The run-time packages are those that own the libraries the programs link.
RUN make build \
 && objdump -p bin/recognizer bin/trainer | awk '$1 == "NEEDED" { print "*/" $2 }' | sort -u \
  | xargs dpkg -S | cut -d: -f1 | sort -u > packages.txt

FROM ${RUNTIME_IMAGE}
COPY --from=build /src/packages.txt /tmp/
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive xargs -a /tmp/packages.txt apt-get install -y --no-install-recommends ca-certificates \
 && rm -rf /var/lib/apt/lists/* /tmp/packages.txt \
 && useradd --uid 10001 --user-group --groups video --create-home --home-dir /var/lib/kinetrace kinetrace
COPY --from=build /src/bin/recognizer /src/bin/trainer /usr/local/bin/
COPY --from=build /src/LICENSE /usr/share/doc/kinetrace/
USER 10001
ENV HOME=/var/lib/kinetrace
WORKDIR /var/lib/kinetrace
ENTRYPOINT ["recognizer"]
CMD ["--help"]
