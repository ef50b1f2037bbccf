#!/usr/bin/env bash
# Usage: two_gpus.sh COMMAND...
# The command's two ranks pass their checks, each on an emulated GPU of its own, and then both on one.
set -euo pipefail
output=$(WEFT_EMULATOR_DEVICES=2 "$@" -mat_weft_device cuda -info :sys,mat)
grep -E '^\[0\].*Weft multiplies on cuda:0' <<<"$output"
grep -E '^\[1\].*Weft multiplies on cuda:1' <<<"$output"
grep -m1 'diagonal block overlaps the exchange' <<<"$output"
output=$("$@" -mat_weft_device cuda -info :mat)
grep -m1 'diagonal block precedes the exchange' <<<"$output"
