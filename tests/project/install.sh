#!/usr/bin/env bash
# Usage: install.sh BUILD_DIRECTORY HAS_TOOL
# An installed copy still works when it has been moved.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$CMAKE" --install "$1" --prefix "$work/installed"
mv "$work/installed" "$work/moved"
"$(dirname "$0")/use_prefix.sh" "$work/moved" "$2"
