# Builds every package. For a tag such as v0.1.0, it also drafts a release. It has been linted, and never run.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUST: "1.95"

jobs:
  linux:
    runs-on: ubuntu-24.04
    container:
      # The oldest system that the packages are for.
      image: rust:1.95-bookworm
      # For the clean roots.
      options: --privileged
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: make test
      - run: make check-packages
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: dist/escarp*
          if-no-files-found: error

  untested:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: windows, runner: windows-2022, recipe: installer/windows/setup.sh }
          - { name: macos, runner: macos-15, recipe: installer/macos/image.sh }
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        # A login shell enters the conda environment.
        shell: bash -el {0}
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-file: installer/environment.yml
          init-shell: bash
      - run: rustup toolchain install "$RUST" --profile minimal && rustup default "$RUST"
      - run: ${{ matrix.recipe }} dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist/escarp*
          if-no-files-found: error

  draft:
    needs: [linux, untested]
    # A failure on Windows or macOS does not hold back Linux.
    if: ${{ !cancelled() && needs.linux.result == 'success' && github.ref_type == 'tag' }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum escarp* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --notes "The Windows and macOS packages are untested." escarp* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
