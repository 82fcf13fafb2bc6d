# actionlint accepts this file, but it has never run on GitHub.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # The format and lint checks follow this release's clang.
    container: debian:12
    timeout-minutes: 45
    steps:
      - name: Install git, without which the checkout is not a repository
        run: |
          apt-get update -qq
          apt-get install -y -qq git ca-certificates
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: .ci/run

  wheels:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install build cibuildwheel==4.4.0
      - run: python -m build --sdist
      - name: Build, audit and test the wheels, from the source archive
        run: cibuildwheel --output-dir dist dist/*.tar.gz
      - uses: actions/upload-artifact@v6
        with:
          name: dist-${{ matrix.runner }}
          path: dist
