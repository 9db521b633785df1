#!/bin/sh
# Copies the pose network into a folder, with its notice. It takes this machine's
# copy, or downloads one. If there is none to be had, the build goes on without.
#
#   packaging/models.sh RECOGNIZER FOLDER
set -eu

rm -f "$2"/*.tflite
install -d -m 755 "$2"
install -m 644 "$(dirname "$0")/models.notice" "$2/NOTICE"
if listed=$("$1" models fetch); then
	install -m 644 "$(echo "$listed" | sed -n 's/^  file  *ok, //p')" "$2"
else
	echo "warning: this build has no pose network, so the first command that needs it will download it" >&2
fi
