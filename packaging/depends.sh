#!/bin/sh
# Prints the Debian packages whose libraries some programs link, as a Depends field.
#
#   packaging/depends.sh PROGRAM...
set -eu

# dpkg-shlibdeps expects to be in a source package, and the programs in a binary one.
source=$(mktemp -d)
trap 'rm -rf "$source"' EXIT
mkdir -p "$source/debian/programs/DEBIAN"
touch "$source/debian/control"
cp "$@" "$source/debian/programs"
cd "$source"
field=$(find debian/programs -type f -exec dpkg-shlibdeps -O --warnings=0 {} +)
echo "${field#shlibs:Depends=}"
