#!/usr/bin/env bash
# Writes the manual, the Python package and the licences, which every package has: documents.sh FOLDER.
set -euo pipefail
mkdir -p "$1"/{docs,data/demo,installer/nginx,app/python/examples,app/python/src/escarp}
folder=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

# In the repository's own layout, so that links hold.
cp README.md LICENSE "$folder"
cp -R docs/*.md docs/images "$folder/docs"
cp data/demo/README.md "$folder/data/demo"
cp installer/nginx/escarp.conf "$folder/installer/nginx"
for file in app/python/{pyproject.toml,examples/*.py,src/escarp/*.py,src/escarp/py.typed}; do
    cp "$file" "$folder/$file"
done
installer/crate-licences.sh >"$folder/THIRD-PARTY.txt"
