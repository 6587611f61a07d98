#!/usr/bin/env bash
# Runs a command with SeaweedFS, an S3 store, on the PATH: with-seaweedfs.sh TARGET_FOLDER COMMAND...
# SeaweedFS is installed from conda-forge in the target folder on first use.
set -euo pipefail
mkdir -p "$1"
environment=$(cd "$1" && pwd)/seaweedfs
shift

if [ ! -x "$environment/bin/weed" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is needed to install SeaweedFS from conda-forge, and it is not on the PATH." >&2
        echo "Install it from https://mamba.readthedocs.io, and try again. \`make test\` does not need it." >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$environment" --override-channels --channel conda-forge 'seaweedfs>=4.18'
fi
PATH=$PATH:$environment/bin exec "$@"
