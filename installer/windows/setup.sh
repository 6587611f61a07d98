#!/usr/bin/env bash
# Builds the Windows installer: setup.sh FOLDER. UNTESTED.
# It needs Git's bash, Rust for MSVC, jq, ImageMagick and Inno Setup, and runs in the environment of ../environment.yml.
# DXC names dxcompiler.dll, version 1.8.2502 or later. By default it is the one in the Windows SDK.
set -euo pipefail
mkdir -p "$1"
out=$(cygpath --absolute --windows "$1")
cd "$(dirname "$0")/../.."
# shellcheck source=installer/conda.sh
. installer/conda.sh
environment=$(cygpath --mixed "$CONDA_PREFIX")
work=$(cygpath --mixed "$(mktemp -d)")
trap 'rm -r "$work"' EXIT
staged=$work/escarp

# The gdal-sys crate looks for the import library under its old name.
cp "$environment/Library/lib/gdal.lib" "$work/gdal_i.lib"
GDAL_LIB_DIR=$work GDAL_VERSION=$(conda_version "$environment" libgdal-core) cargo build --release --locked

mkdir -p "$staged"/{bin,share/escarp}
cp "${CARGO_TARGET_DIR:-target}/release/escarp.exe" "$environment"/Library/bin/*.dll "$staged/bin"
# On DirectX 12, wgpu compiles shaders with this library if it finds it, and otherwise with the old and slow FXC.
cp "${DXC:-/c/Program Files (x86)/Windows Kits/10/Redist/D3D/x64/dxcompiler.dll}" "$staged/bin"
cp -R "$environment"/Library/share/{gdal,proj} "$staged/share/escarp"
magick app/icon/escarp.png -define icon:auto-resize=256,48,32,16 "$staged/escarp.ico"
installer/documents.sh "$staged/share/doc/escarp"
conda_licences "$environment" "$staged/share/doc/escarp/libraries"

# With nothing on the PATH, it starts only if it carries all that it needs.
version=$(PATH='' "$staged/bin/escarp.exe" --version | tr -d '\r' | cut -d ' ' -f 2)
PATH='' "$staged/bin/escarp.exe" info
# The shell would take Inno Setup's switches for paths.
MSYS2_ARG_CONV_EXCL='*' iscc "/DVersion=$version" "/DStaged=$(cygpath --windows "$staged")" "/O$out" 'installer\windows\escarp.iss'
