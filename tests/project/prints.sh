#!/usr/bin/env bash
# Usage: prints.sh TEXT COMMAND...
# The command succeeds and prints the text.
set -euo pipefail
output=$("${@:2}")
echo "$output"
grep -qF -- "$1" <<<"$output"
