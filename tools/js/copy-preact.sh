#!/bin/sh
# Copies the pinned Preact from node_modules into the page, where it is committed.
# With --check, it changes nothing, and fails if the page's copy differs.
#
# To upgrade, run in this folder: npm install --save-dev preact@VERSION && ./copy-preact.sh
set -eu
cd "$(dirname "$0")"
package=node_modules/preact
page=../../internal/web/static/preact
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

locked() { node -p "require('./package-lock.json').packages['$package'].$1"; }

cp $package/LICENSE $package/dist/preact.mjs "$copy"
sed 's|from"preact"|from"./preact.mjs"|' $package/hooks/dist/hooks.mjs >"$copy/hooks.mjs"
echo "export * from 'preact';" >"$copy/preact.d.mts"
echo "export * from 'preact/hooks';" >"$copy/hooks.d.mts"
cat >"$copy/README.md" <<END
# Preact $(locked version)

tools/js/copy-preact.sh writes this folder from the npm package \`preact\`, whose checksum is

    $(locked integrity)

The files are as published, except that hooks.mjs imports \`./preact.mjs\` in place of \`preact\`. A browser needs an
inline import map to resolve a package's name, and the page's Content-Security-Policy allows no inline script.
The two \`.d.mts\` files point the type checker to the package's types.
END

if [ "${1:-}" != --check ]; then
	cp "$copy"/* $page
elif ! diff -rq "$copy" $page; then
	echo "the page's copy of Preact differs from the pinned package; run tools/js/copy-preact.sh" >&2
	exit 1
fi
