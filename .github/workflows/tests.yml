name: Tests

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11" }
          - { os: windows-latest, python: "3.13" }
          - { os: macos-latest, python: "3.13" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    env:
      PYTHON: python
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      # Every runner comes with Chrome and Node.js, and Windows' with PostgreSQL.
      - name: Install PostgreSQL
        if: runner.os == 'macOS'
        run: brew install postgresql@17
      - name: Run the checks and the tests
        if: runner.os != 'Windows'
        run: echo y | sh packaging/bootstrap.sh test -rsfE
      - name: Run the checks and the tests in PowerShell
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          # These are for the runner's own server, and libpq would give them to the tests' too.
          Remove-Item Env:PG*
          py packaging/bootstrap.py test -rsfE
