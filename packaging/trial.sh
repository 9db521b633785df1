#!/bin/sh
# Installs, uses, upgrades, removes and purges a package in a new root of this
# machine's Debian release. It needs root, debootstrap and ffmpeg.
#
#   [MIRROR=URL] packaging/trial.sh PACKAGE.deb
set -eu

if [ "${1:?give a package}" != --inside ]; then
	# shellcheck disable=SC1091 # it is the machine's
	suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
	# shellcheck disable=SC2016 # apt fills this in
	: "${MIRROR:=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $suite" | head -n 1)}"
	root=$(mktemp -d -p /var/tmp)
	trap 'rm -rf --one-file-system "$root"' EXIT
	trap 'exit 1' INT TERM
	chmod 755 "$root"
	debootstrap --variant=minbase "$suite" "$root" "${MIRROR:?apt knows no Debian mirror; give one}"
	install -m 644 "$1" "$root/kinetrace.deb"
	cp "$0" "$root/trial.sh"
	for clip in 1 2 3 4; do
		for way in "right:20+t*(50+$clip*5)" "left:240-t*(50+$clip*5)"; do
			install -d "$root/clips/${way%:*}"
			ffmpeg -nostdin -v error -filter_complex "color=gray:320x240:d=3[room];testsrc2=60x120[actor];[room][actor]overlay=${way#*:}:60:shortest=1" \
				"$root/clips/${way%:*}/$clip.mp4"
		done
	done
	chmod -R a+rX "$root/clips"
	# With namespaces of its own, no mount or process outlives the trial.
	unshare --pid --fork --kill-child --mount-proc --root "$root" \
		env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive sh /trial.sh --inside
	exit
fi

set -x
as() { user=$1 && shift && setpriv --reuid "$user" --regid "$user" --init-groups --reset-env env KINETRACE_MODELS_URL=off "$@"; }
apt-get install -y -qq --no-install-recommends /kinetrace.deb
version=$(dpkg-query -W -f '${Version}' kinetrace)
recognizer --version | grep -F "version $version,"
test "$(stat -c '%a %U:%G' /etc/kinetrace /etc/kinetrace/* /var/lib/kinetrace | xargs)" = \
	"750 root:kinetrace 640 root:kinetrace 600 root:root 700 kinetrace:kinetrace"
test ! -L /etc/systemd/system/multi-user.target.wants/kinetrace.service

useradd --create-home tester
if dpkg --listfiles kinetrace | grep -q 'tflite$'; then
	as tester recognizer models | grep -F 'ok, /usr/share/kinetrace/models/'
fi
as tester recognizer demo --fast
as tester trainer train /clips -o /home/tester/actions.bundle
install -m 644 /home/tester/actions.bundle /etc/kinetrace/
# The unit's command. A webcam that is missing makes it a run on cameras, which keeps state.
echo '{bundle: actions.bundle, cameras: [{source: /dev/video0}, {source: /clips/left/1.mp4}]}' >/etc/kinetrace/cameras.yaml
as kinetrace env STATE_DIRECTORY=/var/lib/kinetrace timeout --foreground --preserve-status 10 \
	sh -c "exec $(sed -n 's/^ExecStart=//p' /lib/systemd/system/kinetrace.service)" >/events
grep -w left /events

kept() { find /etc/kinetrace /var/lib/kinetrace -type f -exec cksum {} + -printf '%m %u:%g %p\n' | sort; }
before=$(kept)
test -n "$(ls /var/lib/kinetrace)"
dpkg-deb --raw-extract /kinetrace.deb /next
sed -i 's/^Version: .*/&+next/' /next/DEBIAN/control
dpkg-deb -Znone --build /next /next.deb
dpkg --install /next.deb
test "$(kept)" = "$before"

dpkg --remove kinetrace
test ! -e /usr/bin/recognizer
test ! -e /usr/share/kinetrace
test "$(kept)" = "$before"

dpkg --purge kinetrace
test "$(kept | grep /var/lib)" = "$(echo "$before" | grep /var/lib)"
test "$(ls /etc/kinetrace)" = actions.bundle
echo "The package passed."
