#!/bin/sh
# Builds and checks the pack in this repository. With a tag, as in `release.sh v1.2`, it also publishes that version.
#
# Publishing needs PACK_KEY, the private key's text, MINDPACK_REGISTRY_URL, REGISTRY_ROOT and MINDPACK_TOKEN.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export MINDPACK_HOME="$work/home"
tag=${1:-}

if [ -z "$tag" ]; then
    # A pull request has no secrets, so a key is made for this run alone.
    mindpack build . --version 0 -o "$work/pack.mindpack"
    mindpack inspect "$work/pack.mindpack"
    exit
fi

(umask 077 && printf '%s\n' "$PACK_KEY" > "$work/key")
mindpack build . --version "${tag#v}" --key "$work/key" -o "$work/pack.mindpack"
cd "$work"
mindpack registry add ci "$MINDPACK_REGISTRY_URL" --root "$REGISTRY_ROOT"
mindpack publish pack.mindpack --registry ci
