#!/bin/sh
# Prints this checkout's version, in a form that dpkg puts in the right order:
#
#   1.2.0, 1.2.0~rc1                at the tag v1.2.0 or v1.2.0-rc1
#   1.2.0+20270102153000.g7288dcd   after it, by the commit's time; 0.0.0+... before any tag
#
# Uncommitted changes add "+dirty". Without Git's history it prints nothing.
set -eu
cd "$(dirname "$0")/.."
[ -e .git ] || exit 0

commit=$(TZ=UTC git log -1 --no-show-signature --abbrev=7 --date=format-local:%Y%m%d%H%M%S --format=%cd.g%h)
tag=$(git describe --tags --match 'v[0-9]*' --abbrev=0 2>/dev/null) || tag=v0.0.0
version=$(echo "${tag#v}" | tr - '~')
git tag --points-at HEAD | grep -qxF "$tag" || version=$version+$commit
git diff --quiet HEAD || version=$version+dirty
echo "$version"
