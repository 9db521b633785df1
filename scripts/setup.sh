#!/bin/sh
# Installs the system packages that this machine lacks, and nothing else.
#
#   scripts/setup.sh build        a C++ compiler, pkg-config, OpenCV 4 and, on Linux, XNNPACK
#   scripts/setup.sh build test   also ffmpeg, Chromium and strace, for tests and benchmarks
#   scripts/setup.sh lint         Node.js and npm, to check the web page's JavaScript
#   scripts/setup.sh package      dpkg-dev, which finds the packages that a program needs
set -eu

fail() {
	echo "setup: $*" >&2
	exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

# XNNPACK has no pkg-config file, and its header includes pthreadpool's.
has_xnnpack() { echo '#include <xnnpack.h>' | $(go env CC) -E - >/dev/null 2>&1; }

# missing prints what the named purposes need and the machine lacks.
missing() {
	for purpose; do
		case $purpose in
		build)
			# CXX may carry arguments, as in "ccache g++".
			$(go env CXX) --version >/dev/null 2>&1 || echo compiler
			has pkg-config || echo pkg-config
			pkg-config --exists opencv4 2>/dev/null || echo opencv
			[ "$(uname)" != Linux ] || has_xnnpack || echo xnnpack
			;;
		test)
			has ffmpeg || echo ffmpeg
			[ "$(uname)" != Linux ] || has strace || echo strace
			has chromium || has chromium-browser || has google-chrome || echo chromium
			;;
		lint)
			has node || echo nodejs
			has npm || echo npm
			;;
		package)
			has dpkg || fail "a Debian package can be built only on Debian or Ubuntu"
			has dpkg-shlibdeps || echo dpkg-dev
			;;
		*) fail "unknown purpose '$purpose'; give build, test, lint or package" ;;
		esac
	done
}

install_with_apt() {
	sudo=
	if [ "$(id -u)" -ne 0 ]; then
		has sudo || fail "installing needs root, and there is no sudo; as root, run: apt-get update && apt-get install $*"
		sudo=sudo
	fi
	# One broken source fails the update, though the others may have all that is needed.
	$sudo apt-get update -qq || echo "setup: some package lists are out of date; going on" >&2
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
}

has go || fail "Go is not on PATH; install it from https://go.dev/dl/"
[ $# -gt 0 ] || set -- build test
needs=$(missing "$@")
[ -n "$needs" ] || exit 0
needs=$(echo "$needs" | xargs)
echo "setup: installing $needs" >&2

# shellcheck disable=SC2046,SC2086 # lists of package names are split on purpose
if [ "$(uname)" = Darwin ]; then
	case $needs in *compiler*) fail "there is no C++ compiler; run: xcode-select --install" ;; esac
	has brew || fail "install Homebrew from https://brew.sh, or install these yourself: $needs"
	brew install $(echo "$needs" | sed 's/nodejs npm/node/')
elif has apt-get; then
	# Only libopencv-dev has opencv4.pc, and gocv includes the headers of every
	# module, so the packages of single modules do not suffice.
	install_with_apt $(echo "$needs" | sed 's/compiler/g++/; s/opencv/libopencv-dev/; s/xnnpack/libxnnpack-dev libpthreadpool-dev/')
else
	fail "there is neither apt nor Homebrew; install these with the system's package manager: $needs (OpenCV 4 and XNNPACK with their headers)"
fi

needs=$(missing "$@")
[ -z "$needs" ] || fail "still missing after installing: $(echo "$needs" | xargs); check PATH, and that 'pkg-config --modversion opencv4' works"
