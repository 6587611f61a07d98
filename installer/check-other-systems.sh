#!/usr/bin/env bash
# Type-checks Escarp and its tests for Windows and macOS, on Linux: check-other-systems.sh.
# Nothing is linked or run, and the C and C++ code of dependencies is not compiled.
# The Rust on the PATH must have the standard libraries of both targets, as `rustup target add` gives.
set -euo pipefail
cd "$(dirname "$0")/.."
work=${CARGO_TARGET_DIR:-$PWD/target}/other-systems
mkdir -p "$work"

# This stands in for the C compiler, the assembler and the archiver. It only creates each library that it is asked for.
cat >"$work/no-compiler" <<'END'
#!/bin/sh
for argument; do
    case $argument in *.a) : >"${argument#-out:}" ;; esac
done
END
chmod +x "$work/no-compiler"
export TARGET_CC=$work/no-compiler TARGET_CXX=$work/no-compiler TARGET_AR=$work/no-compiler TARGET_CC_MASM_ASM=$work/no-compiler
export SDKROOT=$work GDAL_VERSION=3.12.0

for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do
    cargo clippy --locked --workspace --all-targets --keep-going --target "$target" --target-dir "$work" -- --deny warnings
done
