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
NFPM_VERSION := 2.48.0
NFPM := bin/tools/nfpm-$(NFPM_VERSION)/nfpm
CONDA_OPENCV_VERSION := 4.12
CONDA_OPENCV := bin/tools/opencv-$(CONDA_OPENCV_VERSION)

# What --version and the package say.
override VERSION := $(or $(VERSION),$(shell scripts/version.sh))
STAMP := -X github.com/kinetrace/kinetrace/internal/cli.release=$(VERSION)

# Where `build` and `install` put the programs.
BIN := bin
PREFIX ?= $(HOME)/.local

# A shell may leave the ~ in PREFIX=~/folder as it is.
absolute = $(if $(filter /%,$(firstword $1)),$1,$(if $(filter ~/%,$(firstword $1)),$(HOME)$(patsubst ~%,%,$1),$(CURDIR)/$1))

# OPENCV=prefix takes the OpenCV and FFmpeg in that folder, and not the system's.
# Go's cache ignores what pkg-config says, so it is the linker's flag that keeps the two apart.
ifdef OPENCV
OPENCV_LIB := $(call absolute,$(OPENCV))/lib
$(if $(wildcard $(OPENCV_LIB)/pkgconfig/opencv4.pc),,$(error OPENCV=$(OPENCV) has no lib/pkgconfig/opencv4.pc))
build install test: export PKG_CONFIG_PATH := $(OPENCV_LIB)/pkgconfig
build install test: export CGO_LDFLAGS := $(shell go env CGO_LDFLAGS) -Wl,-rpath,$(OPENCV_LIB)
endif

.PHONY: build install uninstall package test-package image demo test test-opencv test-arm64 lint vet bench starter generate setup

# bin/recognizer and bin/trainer.
build:
	@scripts/setup.sh build
	go build -ldflags '$(STAMP)' -o $(BIN)/ ./cmd/...

# Both programs and their shell completions: `make install PREFIX=/opt/kinetrace`.
PROGRAMS := recognizer trainer
COMPLETIONS := bash:bash-completion/completions/$$program zsh:zsh/site-functions/_$$program fish:fish/vendor_completions.d/$$program.fish
ROOT := $(DESTDIR)$(call absolute,$(PREFIX))
install:
	@scripts/setup.sh build
	go build -trimpath -ldflags '-s -w $(STAMP)' -o "$(ROOT)/bin/" ./cmd/...
	@for program in $(PROGRAMS); do for completion in $(COMPLETIONS); do \
		file="$(ROOT)/share/$${completion#*:}" && mkdir -p "$${file%/*}" && \
		"$(ROOT)/bin/$$program" completion $${completion%:*} >"$$file" || exit; \
	done; done
	@echo "Installed in $(ROOT)/bin: $$("$(ROOT)/bin/recognizer" --version)"

uninstall:
	@for program in $(PROGRAMS); do \
		rm -fv "$(ROOT)/bin/$$program" || exit; \
		for completion in $(COMPLETIONS); do rm -fv "$(ROOT)/share/$${completion#*:}" || exit; done; \
	done

# A package for this machine's release of Debian or Ubuntu, and its architecture.
ARCH = $(shell dpkg --print-architecture)
DEB = bin/kinetrace_$(VERSION)_$(ARCH).deb
package: $(NFPM)
	$(if $(VERSION),,$(error there is no Git history to take a version from; give one, as in VERSION=1.2.0))
	@scripts/setup.sh package
	dpkg --validate-version '$(VERSION)'
	rm -f bin/kinetrace_*.deb
	$(MAKE) install PREFIX=bin/package DESTDIR= OPENCV=
	packaging/models.sh bin/package/bin/recognizer bin/package/models
	depends=$$(packaging/depends.sh bin/package/bin/*) && \
	DEPENDS=$$depends VERSION='$(VERSION)' ARCH=$(ARCH) $(NFPM) package --config packaging/nfpm.yaml --target '$(DEB)'

# Installs, uses, upgrades, removes and purges the package in a new Debian root. It needs root.
test-package: package
	packaging/trial.sh '$(DEB)'

# The container image: `make image IMAGE=name:tag BUILDER="podman build --format docker"`.
image:
	$(or $(BUILDER),docker build) --build-arg VERSION='$(VERSION)' --build-arg KINETRACE_MODELS_URL --tag $(or $(IMAGE),kinetrace) .

demo: build
	bin/recognizer demo

test: export KINETRACE_MODELS_URL := off
test: setup
	go test $(PKGS)

# The tests under a second OpenCV, which is conda-forge's unless OPENCV names one.
# Then, on the sets in KINETRACE_DATA, whether it gives the labels that the system's gives.
OTHER_OPENCV := $(or $(OPENCV),$(CONDA_OPENCV))
test-opencv: $(if $(OPENCV),,$(CONDA_OPENCV)/lib/pkgconfig/opencv4.pc)
	$(MAKE) test OPENCV=$(OTHER_OPENCV)
	$(MAKE) build OPENCV=$(OTHER_OPENCV) BIN=bin/other-opencv
	$(MAKE) build OPENCV=
	go test ./test/opencv -v -count=1 -timeout 1h -one "$(CURDIR)/bin" -other "$(CURDIR)/bin/other-opencv"

# The tests that need no OpenCV, on the plain Go kernels that ARM machines get.
# qemu-user cannot run those that start a program of their own.
WITHOUT_OPENCV = $(patsubst %.test,%,$(filter %.test,$(shell go list -e -test \
	-f '{{if not .ForTest}}{{.ImportPath}}{{range .Deps}}{{if eq . "gocv.io/x/gocv"}}-opencv{{end}}{{end}}{{end}}' $(PKGS))))
test-arm64:
	@command -v qemu-aarch64 >/dev/null || { echo "qemu-aarch64 is missing: install qemu-user" >&2; exit 1; }
	GOARCH=arm64 CGO_ENABLED=0 go test -exec qemu-aarch64 -timeout 30m -skip 'Kill' $(filter-out %/examples,$(WITHOUT_OPENCV))

# Both also check the web page's JavaScript, with the tools that tools/js pins. Nothing else needs Node.js.
JS_TOOLS := tools/js/node_modules
lint: $(LINT) $(JS_TOOLS)/.package-lock.json
	@scripts/setup.sh build lint
	$(LINT) run $(PKGS)
	$(JS_TOOLS)/.bin/eslint --config tools/js/eslint.config.js --max-warnings 0 internal/web/static examples/javascript

vet: $(JS_TOOLS)/.package-lock.json
	@scripts/setup.sh build lint
	go vet $(PKGS)
	$(JS_TOOLS)/.bin/tsc --project internal/web
	tools/js/copy-preact.sh --check

$(JS_TOOLS)/.package-lock.json: tools/js/package.json tools/js/package-lock.json
	@scripts/setup.sh lint
	cd tools/js && npm ci --include=dev

# The cost of each stage, and of the whole against ffmpeg: `make bench VIDEO=clip.mp4 BUNDLE=my.bundle DATA=clips`.
bench: setup build
	go run ./test/bench $(if $(BUNDLE),-bundle "$(BUNDLE)") $(if $(DATA),-data "$(DATA)") $(VIDEO)
	go test ./cmd/recognizer -run NONE -bench Teaching -benchtime 3x
	go test ./stream/fleet -run NONE -bench Coordination

# Every accuracy target, on the public sets: `make accuracy KINETRACE_DATA=folder SEEDS=2 RUN=Falls`.
.PHONY: accuracy
accuracy: setup
	go test ./test/accuracy -v -count=1 -timeout 4h -all -seeds $(or $(SEEDS),1$(COMMA)2$(COMMA)3) -run '$(RUN)'

# The embedded starter bundles, with posture and without, from rendered scenes alone.
starter:
	@scripts/setup.sh build
	clips=$$(mktemp -d) && trap 'rm -rf "$$clips"' EXIT && \
	go run ./internal/starter/trainingset "$$clips" && \
	go run ./cmd/trainer train "$$clips/labels.csv" --no-cache --config internal/starter/train.yaml -o internal/starter/starter.bundle && \
	go run ./cmd/trainer train "$$clips/motion.csv" --no-cache --config internal/starter/motion.yaml -o internal/starter/motion.bundle

# Cameras from MediaMTX with faults injected, and then a fleet without NATS:
# `make soak DURATION=2m OUTAGE=1m`, or load alone with `CAMERAS=32 FAULTS=false`.
.PHONY: soak
soak: setup build
	go run ./test/soak -duration $(or $(DURATION),30m) -cameras $(or $(CAMERAS),16) -faults=$(or $(FAULTS),true)
ifneq ($(FAULTS),false)
	KINETRACE_SOAK=1 KINETRACE_OUTAGE=$(OUTAGE) go test ./cmd/recognizer -v -count=1 -timeout 0 -run TestAFleetKeepsWatchingWhileNATSIsDown
endif

# The assembly kernels.
generate:
	go generate ./...

# Installs what building, testing and benchmarking need and the machine lacks.
setup:
	@scripts/setup.sh build test

$(LINT):
	CGO_ENABLED=0 GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

$(NFPM):
	CGO_ENABLED=0 GOBIN="$(CURDIR)/$(@D)" go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v$(NFPM_VERSION)

$(CONDA_OPENCV)/lib/pkgconfig/opencv4.pc:
	@command -v micromamba >/dev/null || { echo "micromamba is missing: install it, or give OPENCV=prefix" >&2; exit 1; }
	micromamba create --yes --quiet --prefix "$(CURDIR)/$(CONDA_OPENCV)" --override-channels --channel conda-forge 'libopencv=$(CONDA_OPENCV_VERSION).*=headless*'
