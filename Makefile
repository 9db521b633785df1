# gocv compiles only the OpenCV modules that its tags name. The flags and tags
# that the user has, in the environment or through `go env -w`, are kept.
COMMA := ,
USER_FLAGS := $(shell go env GOFLAGS 2>/dev/null)
USER_TAGS := $(patsubst -tags=%,%$(COMMA),$(lastword $(filter -tags=%,$(USER_FLAGS))))
override GOFLAGS := $(filter-out -tags=%,$(USER_FLAGS)) -tags=$(USER_TAGS)gocv_specific_modules,gocv_videoio
export GOFLAGS

# The packages that `test`, `lint` and `vet` cover, as in `make lint PKGS=./model/...`.
PKGS ?= ./...

LINT_VERSION := 2.12.2
LINT := bin/tools/$(LINT_VERSION)/golangci-lint

.PHONY: build demo test test-arm64 lint vet bench starter generate setup

# bin/recognizer and bin/trainer.
build:
	@scripts/setup.sh build
	go build -o bin/ ./cmd/...

demo: build
	bin/recognizer demo

test: setup
	go test $(PKGS)

# The tests that need no OpenCV, on the plain Go kernels that ARM machines get.
# qemu-user cannot run those that start a program of their own.
WITHOUT_OPENCV = $(patsubst %.test,%,$(filter %.test,$(shell go list -e -test \
	-f '{{if not .ForTest}}{{.ImportPath}}{{range .Deps}}{{if eq . "gocv.io/x/gocv"}}-opencv{{end}}{{end}}{{end}}' $(PKGS))))
test-arm64:
	@command -v qemu-aarch64 >/dev/null || { echo "qemu-aarch64 is missing: install qemu-user" >&2; exit 1; }
	GOARCH=arm64 CGO_ENABLED=0 go test -exec qemu-aarch64 -timeout 30m -skip 'Kill' $(filter-out %/examples,$(WITHOUT_OPENCV))

lint: $(LINT)
	@scripts/setup.sh build
	$(LINT) run $(PKGS)

vet:
	@scripts/setup.sh build
	go vet $(PKGS)

# The cost of each stage, and of the whole against ffmpeg: `make bench VIDEO=clip.mp4 BUNDLE=my.bundle DATA=clips`.
bench: setup build
	go run ./internal/bench $(if $(BUNDLE),-bundle "$(BUNDLE)") $(if $(DATA),-data "$(DATA)") $(VIDEO)
	go test ./cmd/recognizer -run NONE -bench Teaching -benchtime 3x

# Every accuracy target, on the public sets: `make accuracy KINETRACE_DATA=folder SEED=2`.
.PHONY: accuracy
accuracy: setup
	go test ./internal/accuracy -v -count=1 -timeout 1h -all -seed $(or $(SEED),1)

# The embedded starter bundle, from rendered scenes alone.
starter:
	@scripts/setup.sh build
	lessons=$$(mktemp -d) && trap 'rm -rf "$$lessons"' EXIT && \
	go run ./internal/starter/lessons "$$lessons" && \
	go run ./cmd/trainer train "$$lessons" --no-cache --config internal/starter/train.yaml -o internal/starter/starter.bundle

# Cameras from MediaMTX, with faults injected: `make soak DURATION=2m CAMERAS=32 FAULTS=false`.
.PHONY: soak
soak: setup build
	go run ./internal/soak -duration $(or $(DURATION),30m) -cameras $(or $(CAMERAS),16) -faults=$(or $(FAULTS),true)

# The assembly kernels.
generate:
	go generate ./...

# Installs what building, testing and benchmarking need and the machine lacks.
setup:
	@scripts/setup.sh build test

$(LINT):
	CGO_ENABLED=0 GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)
