#!/usr/bin/env bash
# Usage: updates.sh COMMAND...
# Eight sets of entries, each multiplied both ways. The first is its own transpose, and takes one encoding. The
# next six are new values: the matrix is encoded once more and its transpose twice, and the rest are updates.
# The last has a new pattern, and takes one encoding.
set -euo pipefail
output=$("$@" -arrays_only -info :mat)
[[ $(grep -c 'Weft encoded' <<<"$output") == 5 && $(grep -c 'Weft updated' <<<"$output") == 9 ]] || {
  grep Weft <<<"$output"
  exit 1
}
