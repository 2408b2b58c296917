name: App

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A Linux build runs where the C library is as new as its builder's, or newer.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build the app, and do a job with it
        shell: bash
        run: echo y | PYTHON=python python packaging/bootstrap.py app
      - uses: actions/upload-artifact@v4
        with:
          name: annotator-${{ matrix.os }}
          path: dist/annotator-*
