#!/usr/bin/env bash
# Usage: on_gpu.sh DENSE_TESTS COMMAND...
# Runs the command if there is a GPU, and otherwise ends with the status of a skipped test.
set -euo pipefail
"$1" gpu a_new_vector
exec "${@:2}"
