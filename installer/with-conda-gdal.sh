#!/usr/bin/env bash
# Runs a cargo command with a GDAL from conda-forge, on Linux: with-conda-gdal.sh VERSION TARGET_FOLDER cargo COMMAND...
# GDAL is installed in the target folder on first use. Its own tools, such as gdal_translate, come first on the PATH.
set -euo pipefail
version=$1
mkdir -p "$2"
environment=$(cd "$2" && pwd)/gdal-$version
cargo=$3
command=$4
shift 4
libraries=$environment/only-gdal

if [ ! -e "$libraries/libgdal.so" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is needed to install GDAL $version from conda-forge, and it is not on the PATH." >&2
        echo "Install it from https://mamba.readthedocs.io, and try again. \`make test\` does not need it." >&2
        exit 1
    fi
    micromamba create --yes --prefix "$environment" --override-channels --channel conda-forge \
        "gdal=$version" libgdal-netcdf libgdal-jp2openjpeg 'sqlite>=3.45' patchelf
    # Only GDAL and its C++ runtime go on the library path, so that ffmpeg and Mesa keep the system's other libraries.
    library=$("$environment/bin/patchelf" --print-soname "$environment/lib/libgdal.so")
    mkdir -p "$libraries"
    "$environment/bin/patchelf" --set-rpath "$environment/lib" --output "$libraries/$library" "$environment/lib/$library"
    ln -sf "$environment"/lib/{libstdc++.so.6,libgcc_s.so.1} "$libraries"
    ln -s "$library" "$libraries/libgdal.so"
fi

# The gdal crate has no bindings after those of 3.12, which also serve for later versions.
GDAL_VERSION=$(printf '%s\n' "$("$environment/bin/gdal-config" --version)" 3.12.0 | sort --version-sort | head -n 1)
export GDAL_VERSION GDAL_LIB_DIR=$libraries LD_LIBRARY_PATH=$libraries PATH=$environment/bin:$PATH
export GDAL_DATA=$environment/share/gdal GDAL_DRIVER_PATH=$environment/lib/gdalplugins
export PROJ_DATA=$environment/share/proj PROJ_NETWORK=OFF

# A profile setting of its own gives this build of gdal-sys, and of all that uses it, other file names in the target
# folder. The usual build then stays valid, and the two share every other crate.
exec "$cargo" "$command" --config profile.release.package.gdal-sys.opt-level=1 "$@"
