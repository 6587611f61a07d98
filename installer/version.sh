#!/usr/bin/env bash
# Prints the version that a program states: version.sh ESCARP.
set -euo pipefail
"$1" --version | tr -d '\r' | cut -d ' ' -f 2
