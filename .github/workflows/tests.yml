name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt

      # In CI the tests fail, instead of skipping, if Qt cannot load or PostgreSQL's programs are not found.
      - name: Install Qt's system libraries and PostgreSQL
        if: runner.os == 'Linux'
        run: .ci/system-packages
      - name: Install PostgreSQL
        if: runner.os == 'macOS'
        run: |
          brew install postgresql@17
          echo "$(brew --prefix postgresql@17)/bin" >> "$GITHUB_PATH"
      - name: Install make, and find the runner's PostgreSQL
        if: runner.os == 'Windows'
        run: |
          choco install make --no-progress
          echo "$PGBIN" >> "$GITHUB_PATH"

      - run: make test
