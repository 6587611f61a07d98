#!/usr/bin/env bash
# Writes the manual and the licences that every package has: documents.sh FOLDER.
set -euo pipefail
mkdir -p "$1"/{docs,data/demo,installer/nginx}
folder=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

# In the repository's own layout, so that links hold.
cp README.md LICENSE "$folder"
cp -R docs/*.md docs/images "$folder/docs"
cp data/demo/README.md "$folder/data/demo"
cp installer/nginx/escarp.conf "$folder/installer/nginx"
installer/crate-licences.sh >"$folder/THIRD-PARTY.txt"
