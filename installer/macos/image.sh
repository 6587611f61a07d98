#!/usr/bin/env bash
# Builds Escarp.app in a disk image: image.sh FOLDER. UNTESTED.
# It needs Xcode's tools, Rust and jq, and runs in the environment of ../environment.yml.
set -euo pipefail
mkdir -p "$1"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."
# shellcheck source=installer/conda.sh
. installer/conda.sh
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
app=$work/image/Escarp.app/Contents

export MACOSX_DEPLOYMENT_TARGET=12.0
GDAL_HOME=$CONDA_PREFIX GDAL_VERSION=$(conda_version "$CONDA_PREFIX" libgdal-core) \
    RUSTFLAGS='-C link-arg=-Wl,-rpath,@executable_path/../Frameworks' cargo build --release --locked

mkdir -p "$app"/{MacOS,Frameworks,Resources} "$work/escarp.iconset"
cp "${CARGO_TARGET_DIR:-target}/release/escarp" "$app/MacOS"
# Conda's libraries look for each other in their own folder.
cp -RP "$CONDA_PREFIX"/lib/*.dylib "$app/Frameworks"
cp -RL "$CONDA_PREFIX"/share/{gdal,proj} "$app/Resources"
# Conda's libcurl looks for these in the environment, which the user does not have.
cp -L "$CONDA_PREFIX/ssl/cacert.pem" "$app/Resources"
for side in 16 32 128 256; do
    sips --resampleWidth $side app/icon/escarp.png --out "$work/escarp.iconset/icon_${side}x$side.png" >/dev/null
done
iconutil --convert icns --output "$app/Resources/escarp.icns" "$work/escarp.iconset"
installer/documents.sh "$app/Resources/doc/escarp"
conda_licences "$CONDA_PREFIX" "$app/Resources/doc/escarp/libraries"

find "$app/Frameworks" -type f -exec codesign --force --sign "${IDENTITY:--}" {} +
version=$(installer/version.sh "$app/MacOS/escarp")
sed "s/@VERSION@/$version/; s/@SYSTEM@/$MACOSX_DEPLOYMENT_TARGET/" installer/macos/Info.plist >"$app/Info.plist"
codesign --force --sign "${IDENTITY:--}" "$work/image/Escarp.app"
env -i HOME="$work" "$app/MacOS/escarp" info

ln -s /Applications "$work/image"
hdiutil create -ov -volname Escarp -srcfolder "$work/image" "$out/escarp-$version-macos-$(uname -m).dmg"
